"""An encoder for the tests, which knows photos by their colour and colours by their names."""

import zlib
from contextlib import contextmanager

import numpy as np

from tagvote.features.registry import Encoder, Network
from tagvote.formats.images import decode

TOY = Encoder(__name__, "Toy", 1, 32, 0, pretrained=Network("a/b", "0", 1), seconds_per_word=0.1)
NAMES = {"red": 0, "reds": 0, "crimson": 0, "rojo": 0, "green": 1, "blue": 2, "navy": 2}
described = []


def _vector(colour, content, side):
    """As with SigLIP 2, photos and texts lie far apart, and a match adds little to their cosine."""
    vector = np.random.default_rng(zlib.crc32(content)).normal(0, 0.02, 32)
    vector[:5] = *(0.35 * np.asarray(colour)), *np.eye(2)[side]
    return vector


@contextmanager
def describer(settings, model):
    yield lambda photos: np.array(
        [_vector(decode(p).mean(axis=(0, 1)) / 200, p, 0) for p in photos]
    )


@contextmanager
def text_describer(settings, model):
    def describe(texts):
        described.extend(texts)
        named = [NAMES.get(text.rstrip(".").split()[-1], 3) for text in texts]
        return np.array(
            [_vector(np.eye(4)[n, :3], t.encode(), 1) for n, t in zip(named, texts, strict=True)]
        )

    yield describe
