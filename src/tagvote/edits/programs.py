"""What each catalogue program reads. The command's parser imports this, so it loads nothing."""

from dataclasses import dataclass
from enum import Enum, auto


class Embeds(Enum):
    """When a photo that can hold keywords gets them inside. Otherwise they go into a sidecar."""

    NEVER = auto()
    IN_PLACE = auto()  # `apply` embeds them, and `export` writes a sidecar
    ALWAYS = auto()


class Naming(Enum):
    OWN = auto()  # a.jpg.xmp
    EITHER = auto()  # that, unless there is only a.xmp
    STEM = auto()  # a.xmp for a RAW file
    FOUND = auto()  # whichever the keywords were read from


@dataclass(frozen=True)
class Program:
    title: str
    embeds: Embeds
    naming: Naming
    hierarchy: str = ""  # the property that it reads in place of `dc:subject`
    carries: bool = False  # a sidecar hides the photo's other metadata, and so must repeat it
    keeps_dates: bool = False
    reads_stem: bool = True  # a.xmp, which a new a.jpg.xmp would then hide
    skips_empty: bool = False  # an empty list in a sidecar does not overrule the photo's
    in_dng: bool = False
    reads_iptc: bool = False  # and no other list inside a photo
    ignores_beside_photos: bool = False  # it takes keywords from the sidecars of RAW files alone
    before: str = ""
    reload: str = ""

    @property
    def after(self) -> str:
        return self.reload and f"Then, in {self.title}, {self.reload}"


ANY = Program("", Embeds.IN_PLACE, Naming.FOUND, carries=True, in_dng=True)
PROGRAMS = {
    "lightroom": Program(
        "Lightroom Classic",
        Embeds.ALWAYS,
        Naming.STEM,
        carries=True,
        keeps_dates=True,
        in_dng=True,
        ignores_beside_photos=True,
        before="The files must hold all that Lightroom knows: Metadata > Save Metadata to Files, "
        "then `tagvote update`. Reading them back replaces what is only in its catalogue.",
        reload="select the photos, and choose Metadata > Read Metadata from Files.",
    ),
    "darktable": Program(
        "darktable",
        Embeds.NEVER,
        Naming.OWN,
        "hierarchicalSubject",
        carries=True,
        reads_stem=False,
        before="Close darktable first, or it will write over the sidecars.",
        reload='turn on "look for updated XMP files on startup" under preferences > storage, '
        "restart it, and keep the XMP edit for these photos.",
    ),
    "digikam": Program(
        "digiKam",
        Embeds.IN_PLACE,
        Naming.OWN,
        "TagsList",
        carries=True,
        keeps_dates=True,
        skips_empty=True,
        before="The files must hold all that digiKam knows: turn on saving tags, captions and "
        "ratings under Settings > Metadata, choose Item > Write Metadata to File, then `tagvote "
        "update`. Rereading erases what is only in its database.",
        reload='turn on "Read from sidecar files" under Settings > Metadata > Sidecars if there '
        "are sidecars, select the photos, and choose Item > Reread Metadata.",
    ),
    "immich": Program(
        "Immich",
        Embeds.NEVER,
        Naming.EITHER,
        "TagsList",
        reload="open Administration > Jobs, and under Sidecar Metadata run Discover, then Sync.",
    ),
    "photoprism": Program(
        "PhotoPrism",
        Embeds.ALWAYS,
        Naming.EITHER,
        in_dng=True,
        reads_iptc=True,
        ignores_beside_photos=True,
        before="PhotoPrism never drops a keyword that it has indexed. Removals and old names leave "
        "the files, but stay in PhotoPrism until you delete them there too.",
        reload="run Library > Index with Complete Rescan.",
    ),
}
