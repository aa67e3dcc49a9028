"""An XMP packet: reading its properties, and changing some while every other byte stays."""

import codecs
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_BLANK = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n'
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/">\n<rdf:RDF xmlns:rdf="{RDF}">\n</rdf:RDF>\n</x:xmpmeta>\n'
    '<?xpacket end="w"?>\n'
).encode()
_ATTRIBUTE = re.compile(rb"""\s+([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_OPENING = re.compile(rb"<([^\s>/]+)(?:%s)*\s*/?>" % _ATTRIBUTE.pattern)
_EMPTY_DESCRIPTION = re.compile(
    rb"""<rdf:Description(?:\s+(?:xmlns:[\w.-]+|rdf:about)=(?:"[^"]*"|'[^']*'))*\s*"""
    rb"(?:/>|>\s*</rdf:Description>)\s*"
)
_TRAILER = re.compile(rb"\s*(?:<\?xpacket end[^>]*>\s*)?")
_DECLARATION = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)[^>]*>""")
_WIDE = {
    name: tuple(first.encode(name) for first in "\ufeff< \r\n")
    for name in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class DamagedXMP(ValueError):
    pass


@dataclass(frozen=True)
class Name:
    namespace: str
    local: str
    prefix: str = field(default="", compare=False)  # the usual one, for writing it anew
    container: str = field(default="Bag", compare=False)  # "" for text, XML for a whole element


@dataclass
class _Property:
    name: Name
    start: int  # of its element, or of the element that has it as an attribute
    end: int = 0  # 0 for an attribute
    texts: list[str] = field(default_factory=list)
    container: str = ""


class Packet:
    """The top level only: deeper properties describe other pictures, such as pasted ones.

    `nested` has the text of every element and attribute, at any depth, with its local name.
    """

    def __init__(self, data: bytes | None = None) -> None:
        self.properties: list[_Property] = []
        self.nested: list[tuple[str, str]] = []
        self._about, self._rdf, self._closing = "", range(0), 0
        self._namespaces: dict[str, str] = {}
        try:
            self.data = _as_utf8(data or b"") or _BLANK
            self._parse()
        except (expat.ExpatError, LookupError, UnicodeError) as error:
            raise DamagedXMP(str(error)) from error
        self._values: dict[tuple[str, str], list[str]] = {}
        for each in self.properties:
            texts = self._values.setdefault((each.name.namespace, each.name.local), [])
            texts += filter(None, map(str.strip, each.texts))

    def values(self, name: Name) -> list[str] | None:
        """A property's items, whether it is a list, an element or an attribute. None if absent."""
        found = self._values.get((name.namespace, name.local))
        return found and found.copy()

    def changed(self, changes: Mapping[Name, list[str] | None]) -> "Packet":
        """With these values, each where its property stood or else at the end. None deletes."""
        cuts, new = [], {name: items for name, items in changes.items() if items is not None}
        usual = {name: name.container for name in new}
        for each in self.properties:
            if each.name not in changes:
                continue
            start, end, text = *self._span(each), b""
            if each.name in new and usual[each.name] == "XML":
                text = "".join(new.pop(each.name)).encode()
            elif each.end and each.name in new:
                tag = self._opening(start)
                container = each.container or usual[each.name]
                inside = _content(new.pop(each.name), container, "rdf" not in self._namespaces)
                text = b"%s>%s</%s>" % (tag[0].rstrip(b"/>"), inside.encode(), tag[1])
            cuts.append((start, end, text))
        return self._spliced(cuts, _description(new, self._about).encode() if new else b"")

    def without(self, unwanted: Callable[[Name], bool]) -> "Packet":
        rest = self.changed({each.name: None for each in self.properties if unwanted(each.name)})
        return self if rest is self else Packet(_EMPTY_DESCRIPTION.sub(b"", rest.data))

    def substituted(self, holders: Collection[str], edit: Callable[[bytes], bytes]) -> "Packet":
        """With the bytes of the elements of these local names put through `edit`."""
        spans = [(p.start, p.end) for p in self.properties if p.end and p.name.local in holders]
        return self._spliced([(a, b, edit(self.data[a:b])) for a, b in spans], b"")

    def padded_to(self, length: int) -> bytes:
        """Its bytes, with as much white space before their end as comes nearest to that length."""
        body, mark, end = self.data.rpartition(b"<?xpacket end")
        body, end = (body, mark + end) if mark else (end, b"")
        return body.rstrip().ljust(length - len(end)) + end

    def joined(self, extension: "Packet") -> "Packet":
        """With the properties of a JPEG's extended XMP."""
        if not extension._closing:
            return self
        inside = extension.data[extension._rdf.stop : extension._closing]
        return self._spliced([], inside, extension._namespaces)

    def others(self, apart_from: Iterable[Name] = ()) -> list[bytes]:
        """The bytes of all other properties."""
        skipped = set(apart_from)
        spans = [self._span(each) for each in self.properties if each.name not in skipped]
        return [self.data[start:end] for start, end in spans]

    def _spliced(
        self,
        cuts: list[tuple[int, int, bytes]],
        addition: bytes,
        namespaces: Mapping[str, str] | None = None,
    ) -> "Packet":
        if addition and not self._rdf:
            raise DamagedXMP("it holds no RDF")
        if addition:
            tag, needed = self._opening(self._rdf.start), (namespaces or {}).items()
            declared = "".join(
                f" xmlns:{prefix}={quoteattr(uri)}"
                for prefix, uri in needed
                if prefix and prefix not in self._namespaces
            )
            opening = tag[0].rstrip(b"/>") + declared.encode() + b">"
            if self._closing:
                cuts += [(*tag.span(), opening), (self._closing, self._closing, addition)]
            else:
                cuts.append((*tag.span(), b"%s%s</%s>" % (opening, addition, tag[1])))
        parts, done = [], 0
        for start, end, text in sorted(cuts):
            parts += [self.data[done:start], text]
            done = end
        return Packet(b"".join([*parts, self.data[done:]])) if cuts else self

    def _opening(self, start: int) -> re.Match[bytes]:
        if not (tag := _OPENING.match(self.data, start)):
            raise DamagedXMP("its encoding is unknown")
        return tag

    def _span(self, each: _Property) -> tuple[int, int]:
        if each.end:
            return each.start, each.end
        written = f"{each.name.prefix}:{each.name.local}".encode()
        attributes = _ATTRIBUTE.finditer(self.data, *self._opening(each.start).span())
        return next(found.span() for found in attributes if found[1] == written)

    def _parse(self) -> None:
        parser = expat.ParserCreate("utf-8", " ")
        parser.namespace_prefixes = parser.buffer_text = True
        opened: list[tuple[Name, int, list[str]]] = []
        rdf_depth, root_end = None, 0

        def depth() -> int:
            """Of the innermost open element: 1 for a description, 2 for a property."""
            return -1 if rdf_depth is None else len(opened) - rdf_depth

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal rdf_depth
            name, place = _name(tag), parser.CurrentByteIndex
            opened.append((name, place, []))
            if rdf_depth is None and (name.local, name.namespace) == ("RDF", RDF):
                rdf_depth = len(opened)
                self._rdf = self._rdf or range(*self._opening(place).span())
            elif depth() == 2:
                self.properties.append(_Property(name, place))
            elif depth() == 3 and name.namespace == RDF:
                self.properties[-1].container = name.local
            for key, value in attributes.items():
                attribute = _name(key)
                self.nested.append((attribute.local, value))
                if depth() == 1 and attribute.local == "about":
                    self._about = value
                elif depth() == 1 and attribute.namespace not in (RDF, ""):
                    self.properties.append(_Property(attribute, place, 0, [value]))

        def end(_: str) -> None:
            nonlocal rdf_depth, root_end
            level, (name, place, parts) = depth(), opened.pop()
            text = "".join(parts)
            if text.strip():
                named = (each for each, _, _ in reversed(opened) if each.namespace != RDF)
                owner = next(named, name) if name.namespace == RDF else name
                self.nested.append((owner.local, text))
                if level == 2 or (level > 2 and name.namespace == RDF):
                    self.properties[-1].texts.append(text)
            if level in (0, 2) or not opened:
                tag = self._opening(place)
                closing = 0 if tag[0].endswith(b"/>") else parser.CurrentByteIndex
                after = self.data.index(b">", closing) + 1 if closing else tag.end()
                root_end = 0 if opened else after
                if level == 2:
                    self.properties[-1].end = after
                elif level == 0:
                    rdf_depth = None
                    self._closing = closing if place == self._rdf.start else self._closing

        def declare(prefix: str | None, uri: str) -> None:
            if not self._rdf:
                self._namespaces[prefix or ""] = uri

        def refuse(*_: object) -> None:
            raise DamagedXMP("it declares entities")

        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = lambda text: opened[-1][2].append(text)
        parser.StartNamespaceDeclHandler, parser.EntityDeclHandler = declare, refuse
        try:
            parser.Parse(self.data, True)
        except expat.ExpatError:
            # What follows a whole packet is padding, or the end of an older and longer one.
            if not root_end or b":RDF xmlns" in self.data[root_end:]:
                raise
            trailer = _TRAILER.match(self.data, root_end)
            self.data = self.data[: trailer.end() if trailer else root_end]


def _as_utf8(data: bytes) -> bytes:
    if wide := next((name for name, starts in _WIDE.items() if data.startswith(starts)), None):
        text = data.decode(wide).lstrip("\ufeff").lstrip().rstrip("\0").encode()
        return _DECLARATION.sub(b"", text, count=1)
    data = data.removeprefix(codecs.BOM_UTF8).lstrip().rstrip(b"\0")
    declared = _DECLARATION.match(data)
    if declared and codecs.lookup(declared[1].decode()).name != "utf-8":
        return data[declared.end() :].decode(declared[1].decode()).lstrip().encode()
    return data


@lru_cache(maxsize=4096)
def _name(expanded: str) -> Name:
    parts = expanded.split(" ")
    return Name(*parts[:3]) if len(parts) > 1 else Name("", expanded)


def _content(items: list[str], container: str, declare: bool = False) -> str:
    texts = [escape(_NOT_IN_XML.sub("", item)) for item in items]
    if not container:
        return ", ".join(texts)
    opening = f"<rdf:{container}" + f' xmlns:rdf="{RDF}"' * declare
    if not texts:  # some read the space inside an empty list as a keyword
        return f"{opening}/>"
    return f"{opening}>{''.join(f'<rdf:li>{text}</rdf:li>' for text in texts)}</rdf:{container}>"


def _description(properties: Mapping[Name, list[str]], about: str) -> str:
    namespaces = {"rdf": RDF} | {name.prefix: name.namespace for name in properties}
    declared = "".join(f"\n  xmlns:{prefix}={quoteattr(uri)}" for prefix, uri in namespaces.items())
    lines = [f"<rdf:Description rdf:about={quoteattr(about)}{declared}>"]
    for name, items in properties.items():
        tag, inside = f"{name.prefix}:{name.local}", _content(items, name.container)
        if name.container == "Alt":
            inside = inside.replace("<rdf:li>", '<rdf:li xml:lang="x-default">')
        lines.append(f" <{tag}>{inside}</{tag}>")
    return "\n".join([*lines, "</rdf:Description>\n"])


EMPTY = Packet()
