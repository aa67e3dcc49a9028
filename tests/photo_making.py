"""Photos with metadata, built by hand so that most tests need no exiftool."""

import hashlib
import io
from xml.sax.saxutils import escape

import numpy as np
import tifffile
from PIL import Image

NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "pdf": "http://ns.adobe.com/pdf/1.3/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "darktable": "http://darktable.sf.net/",
}


def xmp(*keywords, **properties):
    """`dc_title="x"` is a text, and a list is a bag. Without keywords there is no `dc:subject`."""
    lines = []
    subject = {"dc_subject": keywords} if keywords else {}
    for name, value in (subject | properties).items():
        tag = name.replace("_", ":", 1)
        items = "".join(f"<rdf:li>{escape(item)}</rdf:li>" for item in value)
        inside = escape(value) if isinstance(value, str) else f"<rdf:Bag>{items}</rdf:Bag>"
        lines.append(f"<{tag}>{inside}</{tag}>")
    declared = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="by hand">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {declared}>{"".join(lines)}</rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def noise(name, height=48, width=64):
    seed = list(name.encode())
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)


def jpeg(path, packet=b"", iptc=(), in_step=None, caption=None, extension=None, **options):
    """`in_step` says whether the noted digest of the IPTC is right. None notes none."""
    segments = []
    if extension:
        name = hashlib.md5(extension).hexdigest().upper()
        packet = packet.replace(b"EXTENSION", name.encode())
        head = b"http://ns.adobe.com/xmp/extension/\0" + name.encode() + len(extension).to_bytes(4)
        for start in range(0, len(extension), 60_000):
            segments.append((0xE1, head + start.to_bytes(4) + extension[start : start + 60_000]))
    fields = [(25, word if isinstance(word, bytes) else word.encode()) for word in iptc]
    if fields := fields + [(120, caption)] * bool(caption):
        block = b"".join(b"\x1c\x02%c%s%s" % (n, len(v).to_bytes(2), v) for n, v in fields)
        resources = {0x0404: block}
        if in_step is not None:
            resources[0x0425] = hashlib.md5(block if in_step else b"older").digest()
        parts = [
            b"8BIM%s\0\0%s%s%s" % (n.to_bytes(2), len(v).to_bytes(4), v, b"\0" * (len(v) % 2))
            for n, v in resources.items()
        ]
        segments.append((0xED, b"Photoshop 3.0\0" + b"".join(parts)))
    segments[:0] = [(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + packet)] * bool(packet)
    extra = b"".join(b"\xff%c%s%s" % (n, (len(v) + 2).to_bytes(2), v) for n, v in segments)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(noise(path.name)).save(path, "JPEG", extra=extra, **options)
    return path


def dng(path, packet=b"", preview=None, orientation=1, is_dng=True):
    """A red scene as a sensor sees it. The `preview` may show anything else."""
    mosaic = np.full((64, 96), 2000, np.uint16)
    mosaic[::2, ::2] = 40_000
    preview = np.zeros((8, 12, 3), np.uint8) if preview is None else preview
    identity = [n for row in np.eye(3, dtype=int).ravel() for n in (row, 1)]
    camera = [
        (271, "s", 0, "Example"),
        (272, "s", 0, "One"),
        (274, "H", 1, orientation),
        *[(50706, "B", 4, (1, 4, 0, 0))] * is_dng,
        (50708, "s", 0, "Example One"),
        (50721, "2i", 9, identity),
        (50728, "2I", 3, (1, 1) * 3),
        (50778, "H", 1, 21),
        *[(700, "B", len(packet), packet)] * bool(packet),
    ]
    sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 65535)]
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(preview, subfiletype=1, subifds=1, extratags=camera, metadata=None)
        writer.write(mosaic, photometric="cfa", subfiletype=0, extratags=sensor, metadata=None)
    path.write_bytes(file.getvalue())
    return path


def contents(root):
    files = (path for path in sorted(root.rglob("*")) if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}
