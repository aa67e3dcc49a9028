"""How many neighbours to ask, when nobody has said: the default k, and the sweep around it."""

_LEE_SHARE = 0.04  # Lee's 1,000 of 25,000
_MOST = 1000
_FEWEST = 10


def default_k(photos: int) -> int:
    """4% of the photos, from 10 to 1,000, and never more than half of them."""
    return max(1, min(max(round(_LEE_SHARE * photos), _FEWEST), _MOST, photos // 2))


def k_among(voters: int, k: int) -> int:
    """A k that was meant for more photos. If all of a few voted, every photo would score alike."""
    return min(k, max(voters // 10, _FEWEST))


def default_sweep(photos: int) -> list[int]:
    """Lee's sweep from 100 to 3,000, scaled so that his 1,000 becomes the default k."""
    k = default_k(photos)
    scaled = (round(k * factor) for factor in (0.1, 0.25, 0.5, 1, 1.5, 2, 2.5, 3))
    return sorted({k} | {value for value in scaled if 1 <= value < photos})
