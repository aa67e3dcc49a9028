"""The encoders, which turn photos into vectors. A feature is one of them, or several joined by +.

What tells encoders apart is declared here, so that planning a run loads none of their libraries.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from tagvote.errors import InputError, has_extra, require_extra

if TYPE_CHECKING:
    import numpy as np

Settings = Mapping[str, Any]
Describe = Callable[[Sequence[bytes]], "np.ndarray"]
DescribeTexts = Callable[[Sequence[str]], "np.ndarray"]


class Photos(Protocol):
    """The bytes of photos' files, which may be read only when asked for."""

    def __len__(self) -> int: ...

    def __getitem__(self, row: int, /) -> bytes: ...


@dataclass(frozen=True)
class Network:
    name: str  # on the Hugging Face hub
    revision: str
    megabytes: int
    files: tuple[str, ...] = ("config.json", "model.safetensors")


@dataclass(frozen=True)
class Encoder:
    """`describer`, `text_describer` and `fit` call the functions of those names in `module`."""

    module: str
    label: str
    version: int  # raised when the vectors change, so that caches forget the old ones
    dimensions: int  # under its usual settings
    seconds: float  # for a photo on one core, apart from decoding
    settings: Settings = field(default_factory=dict)  # where config.yaml has no say
    learns: bool = False  # from the photos that it is to describe
    pretrained: Network | None = None
    seconds_per_word: float = 0  # if it gives texts vectors among those of the photos
    extra: str | None = None
    large_columns: tuple[int, ...] = ()  # that hold a quarter or more of any photo's unit vector
    second_look: bool = False  # whether doubted tags get one by default
    insets_below: int = 0  # pixels a side. Such a photo is set into a larger picture

    def describer(self, settings: Settings, model: Any) -> AbstractContextManager[Describe]:
        """From a batch of files to a vector each, on any thread.

        `model` is what `fit` returned, a pretrained network's folder, or None.
        """
        return import_module(self.module).describer(settings, model)

    def text_describer(
        self, settings: Settings, model: Any
    ) -> AbstractContextManager[DescribeTexts]:
        """Needed only if the encoder has `seconds_per_word`."""
        return import_module(self.module).text_describer(settings, model)

    def fit(
        self, photos: Photos, settings: Settings, seed: int, threads: int
    ) -> dict[str, "np.ndarray"]:
        """Needed only if the encoder `learns`."""
        return import_module(self.module).fit(photos, settings, seed, threads)


ENCODERS = {
    # 512 pixels are enough for a colour histogram, and big JPEGs decode far sooner.
    "scd": Encoder("tagvote.features.scd", "SCD", 1, 256, 0.002, {"max_side": 512}),
    "bovw": Encoder(
        "tagvote.features.bovw",
        "BoVW",
        version=1,
        dimensions=500,
        seconds=0.03,
        settings={"words": 500, "step": 8, "max_side": 256},
        learns=True,
    ),
    "autoencoder": Encoder(
        "tagvote.features.autoencoder",
        "Autoencoder",
        version=1,
        dimensions=1024,
        seconds=0.1,
        settings={"epochs": 8, "max_photos": 50_000},
        learns=True,
        extra="deep",
    ),
    "dinov2": Encoder(
        "tagvote.features.dinov2",
        "DINOv2",
        version=1,
        dimensions=768,
        seconds=0.12,
        settings={"side": 126},
        pretrained=Network("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", 88),
        extra="deep",
    ),
    "siglip2": Encoder(
        "tagvote.features.siglip2",
        "SigLIP 2",
        version=1,
        dimensions=768,
        seconds=0.15,
        pretrained=Network(
            "google/siglip2-base-patch16-224",
            "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
            1535,
            ("config.json", "model.safetensors", "tokenizer.json"),
        ),
        seconds_per_word=0.035,
        insets_below=75,
        large_columns=(215, 242),
        second_look=True,
        extra="deep",
    ),
}
BEST, BEST_WITHOUT_EXTRAS = "siglip2", "scd+bovw"
PRETRAINED = (BEST, "dinov2")  # the better first
OWN_VECTORS = "embeddings"  # the feature that a user brings

LOOKER = "smolvlm"  # the network of the second look
LOOKER_NETWORK = Network(
    "HuggingFaceTB/SmolVLM-500M-Instruct",
    "753c1752602b5e739af7a7fa6947a635051897a3",
    1019,
    ("config.json", "model.safetensors", "tokenizer.json"),
)
SECONDS_PER_LOOK = 1.8  # at a photo with its doubted tags, on the encoders' scale


def usual_looks(feature: str, photos: int, words: int) -> int:
    """For how many photos a second look takes as long as describing all photos and words does."""
    encoders = encoders_of(feature).values()
    seconds = sum(photos * e.seconds + words * e.seconds_per_word for e in encoders)
    return int(seconds / SECONDS_PER_LOOK) if any(e.second_look for e in encoders) else 0


def default_feature() -> str:
    installed = all(has_extra(encoder.extra) for encoder in encoders_of(BEST).values())
    return BEST if installed else BEST_WITHOUT_EXTRAS


def parts(name: str) -> list[str]:
    """The features in a name such as `scd+bovw`."""
    return name.split("+")


def encoders_of(*features: str) -> dict[str, Encoder]:
    """The parts that are computed from pixels."""
    return {part: ENCODERS[part] for name in features for part in parts(name) if part in ENCODERS}


def part_with_words(feature: str | None) -> str | None:
    """The first part that gives words vectors too, if any does."""
    encoders = encoders_of(feature or "").items()
    return next((name for name, encoder in encoders if encoder.seconds_per_word), None)


def require_known(feature: str, others: Iterable[str] = ()) -> None:
    """`others` are the names of vectors that the user has."""
    known = [*ENCODERS, *others]
    for part in parts(feature) if isinstance(feature, str) else [feature]:
        if part not in known:
            raise InputError(
                f"There is no feature {part!r}. Choose from {', '.join(known)}, or join them by +."
            )


def require_installed(*features: str) -> None:
    for name, encoder in encoders_of(*features).items():
        require_extra(encoder.extra, f"The feature {name}")


def label(name: str) -> str:
    return " + ".join(ENCODERS[part].label if part in ENCODERS else part for part in parts(name))
