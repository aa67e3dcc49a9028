"""Changing the keywords in an XMP packet while all else stays, and finding people's names in it."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from xml.etree.ElementTree import Element, ParseError, SubElement, register_namespace, tostring

from defusedxml.ElementTree import iterparse

from tagvote.collection.tags import normalize
from tagvote.io.keywords import HIERARCHIES, SUBJECT

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_META = "{adobe:ns:meta/}xmpmeta"
# Other programs keep copies of the keywords, from which a removed one would come back.
_PATHS = HIERARCHIES | {
    "{http://ns.microsoft.com/photo/1.0/}LastKeywordXMP": "/",
    "{http://ns.microsoft.com/photo/1.0}LastKeywordXMP": "/",
    "{http://ns.iview-multimedia.com/mediapro/1.0/}CatalogSets": "|",
}
_NAMES = (
    "{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}PersonInImage",
    "{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}PersonName",
    "{http://www.metadataworkinggroup.com/schemas/regions/}Name",
    "{http://ns.microsoft.com/photo/1.2/t/Region#}PersonDisplayName",
)
_PEOPLE = {"people", "person", "persons", "personen", "personnes", "personas", "persone", "who"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

register_namespace("x", "adobe:ns:meta/")


def parse(packet: bytes | None) -> Element:
    """The packet's `rdf:RDF`, which is empty if the packet is missing or damaged."""
    with suppress(ParseError, ValueError, LookupError, StopIteration):
        events = iterparse(io.BytesIO((packet or b"").lstrip()), ["start-ns"])
        for _, (prefix, uri) in events:
            if prefix and not re.fullmatch(r"ns\d+", prefix):  # ElementTree keeps these for itself
                register_namespace(prefix, uri)  # programs know unusual properties by their prefix
        return next(events.root.iter(f"{_RDF}RDF"))
    return Element(f"{_RDF}RDF")


def serialize(rdf: Element) -> bytes:
    meta = Element(_META)
    meta.append(rdf)
    opening = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    return f'{opening}\n{tostring(meta, "unicode")}\n<?xpacket end="w"?>\n'.encode()


def inherit_keywords(rdf: Element, embedded: Element) -> None:
    """A sidecar that states no keywords leaves the embedded ones, hierarchy and all, in force."""
    if not any(_properties(rdf, name) for name in (SUBJECT, *HIERARCHIES)):
        for name in (SUBJECT, *HIERARCHIES):
            _description(rdf).extend(_properties(embedded, name))


def set_keywords(rdf: Element, keywords: Sequence[str], removed: set[str]) -> None:
    """Of the photo's `keywords`, from wherever they came, state those that are not `removed`.

    `dc:subject` is written even if it is empty, since it then overrules the embedded keywords.
    """
    spellings = {normalize(keyword): keyword for keyword in reversed(keywords)}
    stated = set()
    for name, separator in ({SUBJECT: "|"} | _PATHS).items():
        for items in _lists(rdf, name):
            for item in list(items):
                # The longest ending that is a keyword, since one such as AC/DC holds a separator.
                levels = (item.text or "").strip().rstrip(separator).split(separator)
                endings = (normalize(separator.join(levels[n:])) for n in range(len(levels)))
                tag = next((ending for ending in endings if ending in spellings), None)
                if tag in removed:
                    items.remove(item)
                elif name == SUBJECT:
                    stated.add(tag)
            items.text = items.text if len(items) else None  # or its indentation reads as a keyword
    bags = _lists(rdf, SUBJECT) or [
        SubElement(SubElement(_description(rdf), SUBJECT), f"{_RDF}Bag")
    ]
    for tag in dict.fromkeys(map(normalize, keywords)):
        if tag not in stated and tag not in removed:
            SubElement(bags[0], f"{_RDF}li").text = _NOT_IN_XML.sub("", spellings[tag])


def people(rdf: Element) -> Iterator[str]:
    for element in rdf.iter():
        yield from (element.attrib[name] for name in _NAMES if name in element.attrib)
        if element.tag in _NAMES:
            yield from element.itertext()
        for path in element.itertext() if element.tag in _PATHS else ():
            levels = path.split(_PATHS[element.tag])
            if _PEOPLE.intersection(map(normalize, levels[:-1])):
                yield levels[-1]


def _description(rdf: Element) -> Element:
    return rdf[0] if len(rdf) else SubElement(rdf, f"{_RDF}Description", {f"{_RDF}about": ""})


def _properties(rdf: Element, name: str) -> list[Element]:
    """Only those at the top level, as elements: deeper ones describe other pictures."""
    for description in rdf:
        if name in description.attrib:
            SubElement(description, name).text = description.attrib.pop(name)
    return rdf.findall(f"*/{name}")


def _lists(rdf: Element, name: str) -> list[Element]:
    """A property's lists. One that is written as bare text becomes a list."""
    for element in _properties(rdf, name):
        if not len(element):
            bag, text, element.text = SubElement(element, f"{_RDF}Bag"), element.text, None
            if text and text.strip():
                SubElement(bag, f"{_RDF}li").text = text
    return rdf.findall(f"*/{name}/*")
