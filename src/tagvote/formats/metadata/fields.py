"""The XMP properties in which programs keep keywords, each as a list of entries."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError, SubElement, tostring

from defusedxml import DefusedXmlException, ElementTree

from tagvote.formats.metadata.xmp import Name, Packet

DC = "http://purl.org/dc/elements/1.1/"
_LR = "http://ns.adobe.com/lightroom/1.0/"
_ACDSEE = "http://ns.acdsee.com/iptc/1.0/"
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
    _Joined(Name("http://ns.adobe.com/pdf/1.3/", "Keywords", "pdf", "")),
    _Joined(Name("http://ns.adobe.com/xap/1.0/", "Keywords", "xmp", "")),
)
# In a sidecar that hides a photo's own keywords: a short hash of each that it had at the time.
SEEN = Name("urn:tagvote:1", "EmbeddedKeywords", "tagvote", "")


def parts_of(text: str) -> tuple[list[str], str]:
    """The keywords that were joined into one text, and what joined them."""
    joint = re.search(r"; ?" if ";" in text else r", ?", text)
    parts = text.split(joint[0][0]) if joint else [text]
    return [part.strip() for part in parts if part.strip()], joint[0] if joint else ", "


def _escaped(text: str) -> str:
    """Its writers put a name such as B&W in as it is."""
    return re.sub(r"&(?!#?\w+;)", "&amp;", text)
