"""Simulating the demo: owners who take photos and tag them, well and badly."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import count, islice, product
from pathlib import Path
from typing import Self

import cv2
import numpy as np
import pandas as pd
import skimage.data
from PIL import Image

from tagvote.formats.files import atomic, write_csv

SIDE = 96
_LOOK_ALIKES = 0.15

Subject = tuple[str, bool]  # a concept, and whether this only looks like it

# Concept -> the bundled photograph that shows it, and the colour that a grey one is given.
CONCEPTS: dict[str, tuple[str, tuple[float, float, float] | None]] = {
    "grass": ("grass", (0.7, 1.1, 0.55)),
    "cat": ("chelsea", None),
    "bricks": ("brick", (1.35, 0.85, 0.65)),
    "coffee": ("coffee", None),
    "stars": ("hubble_deep_field", None),
    "astronaut": ("astronaut", None),
    "gravel": ("gravel", (1.0, 0.95, 0.85)),
    "motorcycle": ("stereo_motorcycle", None),
    "rocket": ("rocket", None),
    "coins": ("coins", (1.3, 1.1, 0.6)),
    "text": ("page", (1.0, 1.0, 0.9)),
    "cells": ("immunohistochemistry", None),
}
_VISIBLE, _SALIENT = 0.03, 0.4  # shares of the picture
_YEARS = ("2005", "2006", "2007", "2008")
_CAMERAS = ("canon", "nikon", "pentax", "olympus")
_SYLLABLES = ("ba", "del", "fo", "gri", "ka", "lun", "mi", "nor", "pe", "ros", "sa", "tov", "vi")
_WORDS = ["".join(parts) for length in (2, 3) for parts in product(_SYLLABLES, repeat=length)]
# The kinds of specific subject: what shows them, and the ending of their made-up names.
_LANDMARKS = (
    ("locations", "bricks", "gate"),
    ("plants", "grass", "sedge"),
    ("animals", "cat", "shorthair"),
    ("models", "motorcycle", "500"),
)


@dataclass(frozen=True)
class View:
    """Part of a concept's photograph: its centre and size as shares, and a turn in degrees.

    A look-alike is painted upside down. It does not show the concept, as a lake is not the sea.
    """

    concept: str
    x: float
    y: float
    size: float
    turn: float
    look_alike: bool

    @classmethod
    def random(cls, concept: str, rng: np.random.Generator) -> Self:
        x, y, size, turn = rng.uniform((0.25, 0.25, 0.2, -35), (0.75, 0.75, 0.8, 35))
        look_alike = rng.random() < _LOOK_ALIKES
        return cls(concept, x, y, size, turn + 180 * look_alike, look_alike)

    @property
    def subject(self) -> Subject:
        return self.concept, self.look_alike

    def nudged(self, amount: float, rng: np.random.Generator) -> Self:
        x, y, zoom, turn = rng.normal(0, amount, 4)
        return replace(
            self,
            x=self.x + x * self.size,
            y=self.y + y * self.size,
            size=self.size * np.exp(zoom),
            turn=self.turn + 60 * turn,
        )


@dataclass(frozen=True)
class Scene:
    """A backdrop and round insets at (x, y, radius), under a light that scales R, G and B."""

    backdrop: View
    insets: tuple[tuple[View, np.ndarray], ...]
    light: np.ndarray

    def retaken(self, amount: float, rng: np.random.Generator) -> Self:
        return type(self)(
            self.backdrop.nudged(amount, rng),
            tuple((view.nudged(amount, rng), place) for view, place in self.insets),
            self.light * np.exp(rng.normal(0, amount / 3, 3)),
        )

    def paint(self, rng: np.random.Generator) -> tuple[np.ndarray, dict[Subject, float]]:
        """The pixels, and the share of them that each subject covers."""
        pixels = _cut(self.backdrop)
        shares = {self.backdrop.subject: np.ones((SIDE, SIDE))}
        rows, columns = np.mgrid[:SIDE, :SIDE] / SIDE
        for view, (x, y, radius) in self.insets:
            cover = np.clip((radius - np.hypot(columns - x, rows - y)) * 15, 0, 1)
            pixels = pixels * (1 - cover[..., None]) + _cut(view) * cover[..., None]
            shares = {subject: share * (1 - cover) for subject, share in shares.items()}
            shares[view.subject] = shares.get(view.subject, 0) + cover
        grainy = pixels * self.light + rng.normal(0, 3, pixels.shape)
        covered = {subject: float(share.mean()) for subject, share in shares.items()}
        return np.clip(grainy, 0, 255).astype(np.uint8), covered


@cache
def _photograph(concept: str) -> np.ndarray:
    name, colour = CONCEPTS[concept]
    loaded = getattr(skimage.data, name)()
    pixels = loaded[0] if isinstance(loaded, tuple) else loaded
    pixels = pixels[..., None] * np.array(colour) if colour else pixels
    scale = 3 * SIDE / min(pixels.shape[:2])
    return cv2.resize(
        pixels.astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
    )


def _cut(view: View) -> np.ndarray:
    photograph = _photograph(view.concept)
    height, width, _ = photograph.shape
    centre = (view.x * width, view.y * height)
    matrix = cv2.getRotationMatrix2D(centre, view.turn, SIDE / (view.size * min(height, width)))
    matrix[:, 2] += SIDE / 2 - np.array(centre)
    return cv2.warpAffine(photograph, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)


@dataclass(frozen=True)
class _Photo:
    owner: int
    jpeg: bytes
    covered: dict[Subject, float]
    tags: dict[str, str]  # tag -> why it was given


def simulate(folder: Path, photos: int, noise: float, seed: int) -> None:
    """Write the demo's source. `noise` is the number of stray concept tags per photo."""
    world = _World(photos, noise, np.random.default_rng(seed))
    taken = [photo for number in range(photos // 35) for photo in world.landmark(number)]
    taken += islice(world.outings(), photos - len(taken) - photos // 100)
    taken += [world.reupload(taken[i]) for i in world.rng.permutation(len(taken))[: photos // 100]]
    named = {f"sim{n:05}": taken[i] for n, i in enumerate(world.rng.permutation(photos))}
    with atomic(folder / "photos.zip") as partial, zipfile.ZipFile(partial, "w") as archive:
        for image, photo in named.items():
            archive.writestr(zipfile.ZipInfo(f"{image}.jpg"), photo.jpeg)
    owners = [(image, f"owner{photo.owner:04}") for image, photo in named.items()]
    tags = [(image, *tag) for image, photo in named.items() for tag in photo.tags.items()]
    concepts = [
        (truth, image, concept)
        for truth, least in (("potential", _VISIBLE), ("salient", _SALIENT))
        for image, photo in named.items()
        for (concept, look_alike), share in photo.covered.items()
        if share >= least and not look_alike
    ]
    tables = {
        "owners": pd.DataFrame(owners, columns=["image", "owner"]),
        "tags": pd.DataFrame(tags, columns=["image", "spelling", "origin"]),
        "concepts": pd.DataFrame(concepts, columns=["truth", "image", "tag"]),
        "categories": pd.DataFrame(world.categories, columns=["tag", "category"]),
    }
    for name, table in tables.items():
        write_csv(folder / f"{name}.csv", table.assign(data="simulated"))


def _zipf(size: int, exponent: float) -> np.ndarray:
    weights = np.arange(1, size + 1) ** -exponent
    return weights / weights.sum()


def _encode(pixels: np.ndarray, quality: int) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


class _World:
    def __init__(self, photos: int, noise: float, rng: np.random.Generator) -> None:
        self.rng = rng
        self.categories: list[tuple[str, str]] = []
        self._noise = noise
        self._activity = _zipf(max(photos // 5, 10), 0.6)
        self._lights = np.exp(rng.normal(0, 0.1, (len(self._activity), 3)))
        self._word_use = _zipf(len(_WORDS), 1.05)

    def landmark(self, number: int) -> list[_Photo]:
        """A few owners take nearly the same photo, and know the subject's name."""
        category, concept, ending = _LANDMARKS[number % len(_LANDMARKS)]
        name = f"{_WORDS[(37 * number) % len(_WORDS)]} {ending}"
        self.categories.append((name, category))
        scene = self._scene(concept, np.exp(self.rng.normal(0, 0.2, 3)))
        owners = self.rng.choice(len(self._activity), self.rng.integers(3, 6), replace=False)
        return [
            self._photo(owner, scene.retaken(0.06, self.rng), {name: "landmark"})
            for owner in owners
        ]

    def outings(self) -> Iterator[_Photo]:
        """An owner takes some photos, many of one scene, and may tag them all at once."""
        rng = self.rng
        for number in count():
            owner = rng.choice(len(self._activity), p=self._activity)
            light = self._lights[owner] * np.exp(rng.normal(0, 0.2))
            scene = self._scene(self._concept(), light)
            batch = {str(rng.choice(_YEARS)): "year"} if rng.random() < 0.4 else {}
            size = rng.geometric(0.35)
            if size >= 3:
                batch[f"trip {number}"] = "batch"
                if rng.random() < 0.5:
                    batch[scene.backdrop.concept] = "batch concept"
            for _ in range(size):
                again = rng.random() < 0.55
                shot = scene.retaken(0.12, rng) if again else self._scene(self._concept(), light)
                yield self._photo(owner, shot, batch)

    def reupload(self, photo: _Photo) -> _Photo:
        owner = (photo.owner + self.rng.integers(1, len(self._activity))) % len(self._activity)
        pixels = np.asarray(Image.open(io.BytesIO(photo.jpeg)))
        tags = dict.fromkeys(photo.tags, "copied")
        return replace(photo, owner=int(owner), jpeg=_encode(pixels, 80), tags=tags)

    def _concept(self) -> str:
        return str(self.rng.choice(list(CONCEPTS), p=_zipf(len(CONCEPTS), 0.5)))

    def _scene(self, concept: str, light: np.ndarray) -> Scene:
        rng = self.rng
        insets = tuple(
            (View.random(self._concept(), rng), rng.uniform((0.2, 0.2, 0.17), (0.8, 0.8, 0.45)))
            for _ in range(rng.integers(0, 3))
        )
        return Scene(View.random(concept, rng), insets, light)

    def _photo(self, owner: int, scene: Scene, given: dict[str, str]) -> _Photo:
        rng = self.rng
        pixels, covered = scene.paint(rng)
        tags = {
            concept: "mistaken" if look_alike else "seen"
            for (concept, look_alike), share in covered.items()
            if rng.random() < 0.3 + 0.4 * share
        }
        tags |= {self._concept(): "stray" for _ in range(rng.poisson(self._noise))}
        chatter = rng.choice(len(_WORDS), rng.poisson(2), p=self._word_use)
        tags |= {_WORDS[word]: "chatter" for word in chatter}
        if owner % 3 == 0:
            tags[_CAMERAS[owner % len(_CAMERAS)]] = "camera"
        return _Photo(owner, _encode(pixels, 90), covered, tags | given)
