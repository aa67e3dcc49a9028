"""The papers' equations, transcribed with no thought for speed, and collections to try them on."""

import math

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st


def cosine(a, b):
    norms = math.sqrt(sum(int(x) ** 2 for x in a)) * math.sqrt(sum(int(x) ** 2 for x in b))
    return sum(int(x) * int(y) for x, y in zip(a, b, strict=True)) / norms if norms else 0.0


def neighbors(vectors, seed, k, owners=None, exclude_own=True, one_vote_each=True, query=None):
    """`seed` is a row, or None for the unseen vector `query`."""
    query = vectors[seed] if query is None else query
    others = [j for j in range(len(vectors)) if j != seed and any(vectors[j]) and any(query)]
    others.sort(key=lambda j: (-np.float32(cosine(query, vectors[j])), j))
    if owners is not None and exclude_own and seed is not None:
        others = [j for j in others if owners[j] != owners[seed]]
    if owners is not None and one_vote_each:
        others = [
            j for i, j in enumerate(others) if owners[j] not in [owners[o] for o in others[:i]]
        ]
    return others[:k]


def relevance(vectors, tags, seed, word, k, method, owners=None, query=None):
    voters = neighbors(vectors, seed, k, owners, query=query)
    query = vectors[seed] if query is None else query
    folksonomy = [j for j in range(len(vectors)) if j != seed]
    carriers = [j for j in folksonomy if word in tags[j]]
    if method == "visual":  # Eq. 8
        votes = sum(cosine(query, vectors[j]) for j in voters if word in tags[j])
        everywhere = sum(cosine(query, vectors[j]) for j in carriers)
        return votes - len(voters) * everywhere / len(folksonomy)
    weights = [1 / rank if method == "rank" else 1 for rank in range(1, len(voters) + 1)]
    votes = sum(weight for weight, j in zip(weights, voters, strict=True) if word in tags[j])
    return votes if method == "knn" else votes - sum(weights) * len(carriers) / len(folksonomy)


@st.composite
def collections(draw):
    """Few, small coordinates make ties, duplicates and zero vectors common."""
    photos, dimensions = draw(st.integers(2, 14)), draw(st.integers(1, 3))

    def per_photo(values):
        return draw(st.lists(values, min_size=photos, max_size=photos))

    vectors = per_photo(st.lists(st.integers(-2, 2), min_size=dimensions, max_size=dimensions))
    assume(np.any(vectors))
    tags = per_photo(st.lists(st.sampled_from("abcd"), max_size=4))
    owners = per_photo(st.integers(0, 3))
    with_owners = draw(st.booleans()) and len(set(owners)) > 1
    return np.array(vectors), tags, owners if with_owners else None, draw(st.integers(1, 16))


def planted(photos=1500, concepts=8, wrong=0.25, seed=0):
    """Clusters with a tag each, a share of wrong ones, and years that pixels cannot tell."""
    rng = np.random.default_rng(seed)
    shown = rng.integers(concepts, size=photos)
    vectors = rng.normal(size=(concepts, 24))[shown] + rng.normal(size=(photos, 24))
    shift = rng.integers(1, concepts, photos) * (rng.random(photos) < wrong)
    given = (shown + shift) % concepts
    tags = [[f"concept{c}", str(2000 + rng.integers(3))] for c in given]
    return vectors, tags, shift == 0
