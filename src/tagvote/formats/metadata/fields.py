"""The XMP properties in which programs keep keywords, each as a list of entries."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass
from html import unescape
from xml.etree.ElementTree import Element, ParseError, SubElement, tostring
from xml.sax.saxutils import escape

from defusedxml import DefusedXmlException, ElementTree

from tagvote.formats.metadata.xmp import RDF, Name, Packet

DC = "http://purl.org/dc/elements/1.1/"
_LR = "http://ns.adobe.com/lightroom/1.0/"
_ACDSEE = "http://ns.acdsee.com/iptc/1.0/"
_MWG = "http://www.metadataworkinggroup.com/schemas/keywords/"
_MICROSOFT = ("http://ns.microsoft.com/photo/1.0/", "http://ns.microsoft.com/photo/1.0")
_MEDIA_PRO = {
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "expressionmedia": "http://ns.microsoft.com/expressionmedia/1.0/",
}


@dataclass(frozen=True)
class Field:
    name: Name
    separator: str = "|"  # of the levels in an entry
    has_paths: bool = False  # or else an entry is meant to be one word

    def read(self, packet: Packet) -> list[str] | None:
        return packet.values(self.name)

    def written(self, entries: list[str], packet: Packet) -> list[str]:
        """The values that state these entries, in the manner of those that `packet` has."""
        return entries


class _Joined(Field):
    def read(self, packet: Packet) -> list[str] | None:
        values = packet.values(self.name)
        return values and [part for text in values for part in parts_of(text)[0]]

    def written(self, entries: list[str], packet: Packet) -> list[str]:
        values = packet.values(self.name) or [""]
        return entries if len(values) > 1 else [parts_of(values[0])[1].join(entries)]


class _Categories(Field):
    """ACDSee's tree, which is XML inside a text."""

    def read(self, packet: Packet) -> list[str] | None:
        def assigned(parent: Element, above: str) -> list[str]:
            paths = []
            for child in parent:
                path = above + (child.text or "").strip()
                paths += [path] * (child.get("Assigned") == "1") + assigned(child, f"{path}|")
            return paths

        values = packet.values(self.name)
        try:
            return values and assigned(ElementTree.fromstring(_escaped(values[0])), "")
        except (ParseError, DefusedXmlException, RecursionError):
            return None

    def written(self, entries: list[str], packet: Packet) -> list[str]:
        nodes: dict[tuple[str, ...], Element] = {(): Element("Categories")}
        for levels in (tuple(entry.split("|")) for entry in entries):
            for branch in (levels[: n + 1] for n in range(len(levels))):
                if branch not in nodes:
                    nodes[branch] = SubElement(nodes[branch[:-1]], "Category", Assigned="0")
                    nodes[branch].text = branch[-1]
            nodes[levels].set("Assigned", "1")
        return [tostring(nodes[()], "unicode")]


class _Tree(Field):
    """The Metadata Working Group's. A keyword without children is applied unless it says not."""

    def read(self, packet: Packet) -> list[str] | None:
        def member(node: Element, name: str) -> Element | None:
            key = f"{{{_MWG}}}{name}"
            for holder in (node, *node.iterfind(f"{{{RDF}}}Description")):
                if key in holder.attrib:
                    (value := Element(key)).text = holder.get(key)
                    return value
                if (child := holder.find(key)) is not None:
                    return child
            return None

        def applied(bag: Element | None, above: str) -> list[str]:
            paths = []
            for node in () if bag is None else bag.iterfind(f"*/{{{RDF}}}li"):
                word, said = (getattr(member(node, n), "text", "") for n in ("Keyword", "Applied"))
                below = applied(member(node, "Children"), f"{above}{word}|")
                paths += [f"{above}{word}"] * (
                    said.lower() == "true" if said else not below
                ) + below
            return paths

        if packet.values(self.name) is None:
            return None
        top = ElementTree.fromstring(packet.data).find(f".//{{{_MWG}}}Keywords")
        return None if top is None else applied(member(top, "Hierarchy"), "")

    def written(self, entries: list[str], packet: Packet) -> list[str]:
        def bag(name: str, paths: list[list[str]]) -> str:
            nodes = []
            for word in dict.fromkeys(path[0] for path in paths):
                below = [path[1:] for path in paths if path[0] == word and path[1:]]
                nodes.append(
                    f'<rdf:li rdf:parseType="Resource"><mwg-kw:Keyword>{escape(word)}'
                    f"</mwg-kw:Keyword><mwg-kw:Applied>{[word] in paths}</mwg-kw:Applied>"
                    f"{bag('Children', below) if below else ''}</rdf:li>"
                )
            return f"<mwg-kw:{name}><rdf:Bag>{''.join(nodes)}</rdf:Bag></mwg-kw:{name}>"

        opening = f'xmlns:mwg-kw="{_MWG}" xmlns:rdf="{RDF}" rdf:parseType="Resource"'
        tree = bag("Hierarchy", [entry.split("|") for entry in entries])
        return [f"<mwg-kw:Keywords {opening}>{tree}</mwg-kw:Keywords>"]


SUBJECT = Field(Name(DC, "subject", "dc"))
HIERARCHICAL = Field(Name(_LR, "hierarchicalSubject", "lr"), "|", True)
TAGS_LIST = Field(Name("http://www.digikam.org/ns/1.0/", "TagsList", "digiKam", "Seq"), "/", True)
READ = (SUBJECT, HIERARCHICAL, TAGS_LIST)
# The others are copies, from which a removed keyword would come back.
FIELDS = (
    *READ,
    Field(Name(_LR, "weightedFlatSubject", "lr")),
    *(
        Field(Name(namespace, local, "MicrosoftPhoto"), "/", True)
        for namespace in _MICROSOFT
        for local in ("LastKeywordXMP", "LastKeywordIPTC")
    ),
    *(Field(Name(uri, "CatalogSets", prefix), "|", True) for prefix, uri in _MEDIA_PRO.items()),
    Field(Name(_ACDSEE, "keywords", "acdsee"), "|", True),
    _Categories(Name(_ACDSEE, "categories", "acdsee", ""), "|", True),
    _Tree(Name(_MWG, "Keywords", "mwg-kw", "XML"), "|", True),
    _Joined(Name("http://ns.adobe.com/pdf/1.3/", "Keywords", "pdf", "")),
    _Joined(Name("http://ns.adobe.com/xap/1.0/", "Keywords", "xmp", "")),
)
# In a sidecar that hides a photo's own keywords: a short hash of each that it had at the time.
SEEN = Name("urn:tagvote:1", "EmbeddedKeywords", "tagvote", "")


_PEOPLE = ("Regions", "RegionInfo", "PersonInImage", "PersonInImageWDetails")
_PERSON = re.compile(
    rb"""(<[\w.-]+:(?:Name|PersonDisplayName|li)(?:\s[^<>]*)?>)([^<]+)(?=</)"""
    rb"""|(\s[\w.-]+:(?:Name|PersonDisplayName)\s*=\s*(["']))(.*?)(?=\4)"""
)
_JOINTS = (r"\s*[\n\t;；]\s*", r"[,，、] ?")  # the less likely to be part of a keyword first


def with_people_renamed(packet: Packet, rename: Callable[[str], str]) -> Packet:
    """In face regions and lists of persons, from which programs make keywords again."""

    def one(found: re.Match[bytes]) -> bytes:
        name = unescape((found[2] or found[5]).decode()).strip()
        new = escape(rename(name), {'"': "&quot;", "'": "&apos;"}).encode()
        return found[0] if rename(name) == name else (found[1] or found[3]) + new

    return packet.substituted(_PEOPLE, lambda element: _PERSON.sub(one, element))


def parts_of(text: str) -> tuple[list[str], str]:
    """The keywords that may have been joined into one text, and what joined them."""
    for pattern in _JOINTS:
        if joint := re.search(pattern, text):
            return [part.strip() for part in re.split(pattern, text) if part.strip()], joint[0]
    return [text.strip()] * bool(text.strip()), ", "


def unjoined(entries: list[str], known: Container[str] = ()) -> list[str]:
    """With each entry that plainly holds several keywords split. `known` are another list's.

    A comma and a space may belong to a keyword, such as `Paris, France`.
    """
    words = []
    for entry in entries:
        parts, joint = parts_of(entry)
        if joint[0] == "," and len(parts) > 1:
            listed = joint == "," or (len(entries) == 1 and len(parts) > 2)
            are_paths = "|" in parts[0] and any("|" in part for part in parts[1:])
            is_plain = are_paths or all(part in known for part in parts)
            is_one = entry in known or re.search(r"\d,\d", entry)
            parts = parts if is_plain or (listed and not is_one) else [entry]
        words += parts if len(parts) > 1 else [entry]
    return words


def _escaped(text: str) -> str:
    """Its writers put a name such as B&W in as it is."""
    return re.sub(r"&(?!#?\w+;)", "&amp;", text)
