"""Painting the demo's photos from the photographs that scikit-image ships."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import cv2
import numpy as np
import skimage.data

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
