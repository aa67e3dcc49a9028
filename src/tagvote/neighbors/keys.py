"""A neighbour as one 64-bit key, and the loops that keep each query's k best keys.

The high half of a key is the similarity, in bits that sort best first; the low half is the row.
Keys are distinct and totally ordered, so a tie goes to the lower row, and the k smallest are the
same in whatever order, blocks or shards the candidates arrive.
"""

import numpy as np

from tagvote.compiled import kernel, lowest_set_bit

EMPTY = np.iinfo(np.int64).max  # sorts last, and its low half reads as row -1
STRIDE = 64  # candidates that are tested, and mostly dismissed, together
_SLACK = 1e-5  # covers the rounding of the float32 test


@kernel
def pack(similarity: float, row: int) -> np.int64:
    bits = np.int64(np.float32(similarity + 0.0).view(np.int32))  # adding zero turns -0.0 into 0.0
    return (~(bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32) | np.int64(row)


@kernel
def similarity_of(key: int) -> np.float32:
    ordered = ~(key >> 32)
    return np.int32(ordered ^ ((ordered >> 31) & 0x7FFFFFFF)).view(np.float32)


@kernel
def unpack(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and similarities; -1 and 0 where a list has run out."""
    rows = np.empty(keys.shape, np.int32)
    similarities = np.empty(keys.shape, np.float32)
    for query in range(keys.shape[0]):
        for rank in range(keys.shape[1]):
            key = keys[query, rank]
            rows[query, rank] = np.int32(key)
            similarities[query, rank] = 0 if key == EMPTY else similarity_of(key)
    return rows, similarities


@kernel
def _bound_of_smallest(keys: np.ndarray, k: int, most: int) -> int:
    """A value that between k and `most` keys do not exceed.

    Counting is vectorised and moves nothing, so bisection is faster than quickselect.
    """
    low, high = EMPTY, -EMPTY
    for place in range(len(keys)):
        low, high = min(low, keys[place]), max(high, keys[place])
    while low < high:
        middle = (low & high) + ((low ^ high) >> 1)  # their mean, without overflow
        count = 0
        for place in range(len(keys)):
            count += keys[place] <= middle
        if k <= count <= most:
            return middle
        low, high = (middle + 1, high) if count < k else (low, middle)
    return low


@kernel
def _thin(
    keys: np.ndarray, k: int, most: int, owners: np.ndarray, nearest: np.ndarray
) -> tuple[int, int]:
    """Move the best k to `most` keys to the front, one per owner if owners are given.

    Returns how many there are, and the cutoff that a key must beat to join them.
    `nearest` is scratch space with a place per owner, EMPTY before and after.
    """
    count = len(keys)
    if len(owners):
        for key in keys:
            owner = owners[key & 0xFFFFFFFF]
            nearest[owner] = min(nearest[owner], key)
        count = 0
        for key in keys:
            owner = owners[key & 0xFFFFFFFF]
            wins = nearest[owner] == key
            keys[count] = key
            count += wins
            nearest[owner] = EMPTY if wins else nearest[owner]
    if count <= most:
        return count, keys[:count].max() if count >= k else EMPTY
    cutoff, place = _bound_of_smallest(keys[:count], k, most), np.uint64(0)
    for key in keys[:count]:
        keys[place] = key
        place += np.uint64(key <= cutoff)
    return int(np.int64(place)), cutoff


@kernel
def _flag_promising(
    products: np.ndarray, inverse_norms: np.ndarray, least: np.float32, flags: np.ndarray
) -> bool:
    """Flag the candidates that may reach `least`, and tell if there are any."""
    anywhere = False
    for column in range(len(products)):
        flags[column] = reaches = products[column] * inverse_norms[column] >= least
        anywhere |= reaches
    return anywhere


@kernel
def _as_bits(octets: np.ndarray, stride: np.uint64) -> np.uint64:
    """One stride of flags, read eight at a time. The product gathers their bits in its top byte."""
    bits = np.uint64(0)
    for place in range(STRIDE // 8):
        gathered = octets[stride, place] * np.uint64(0x0102040810204080)
        bits |= gathered >> np.uint64(56) << np.uint64(8 * place)
    return bits


@kernel
def collect(
    products: np.ndarray,
    query_norms: np.ndarray,
    query_groups: np.ndarray,
    norms: np.ndarray,
    groups: np.ndarray,
    rows: np.ndarray,
    k: int,
    owners: np.ndarray,
    nearest: np.ndarray,
    kept: np.ndarray,
    counts: np.ndarray,
    cutoffs: np.ndarray,
) -> None:
    """Offer a tile of dot products to its queries, except from a query's own group.

    A query's candidates pile up in its row of `kept`. When that is full it is thinned to about
    k, which sets a cutoff that later candidates must beat.
    """
    width, most = products.shape[1], k + (kept.shape[1] - STRIDE - k) // 8
    inverse_norms = (1 / np.maximum(norms, 1)).astype(np.float32)
    flags = np.zeros(width + -width % STRIDE, np.bool_)
    octets = flags.view(np.uint64).reshape(-1, STRIDE // 8)
    for query in range(len(products)):
        query_norm, group = query_norms[query], query_groups[query]
        if query_norm == 0:
            continue
        line, mine, count, cutoff = products[query], kept[query], counts[query], cutoffs[query]
        least = -np.inf if cutoff == EMPTY else (similarity_of(cutoff) - _SLACK) * query_norm
        if not _flag_promising(line, inverse_norms, np.float32(least), flags):
            continue
        for stride in range(len(octets)):
            bits = _as_bits(octets, np.uint64(stride))
            while bits:
                column = np.uint64(stride * STRIDE) + lowest_set_bit(bits)
                bits &= bits - np.uint64(1)
                key = pack(line[column] / (query_norm * norms[column]), rows[column])
                if key < cutoff and groups[column] != group and norms[column] > 0:
                    mine[np.uint64(count)] = key
                    count += 1
            if count > len(mine) - STRIDE:
                count, cutoff = _thin(mine[:count], k, most, owners, nearest)
        counts[query], cutoffs[query] = count, cutoff


@kernel
def best_keys(
    kept: np.ndarray, counts: np.ndarray, k: int, owners: np.ndarray, nearest: np.ndarray
) -> np.ndarray:
    """Thin the first `counts[i]` keys of each row in place, and copy them out padded with EMPTY."""
    best = np.empty((len(kept), k), np.int64)
    for query in range(len(kept)):
        mine, copy = kept[query], best[query]
        counts[query] = count = _thin(mine[: counts[query]], k, k, owners, nearest)[0]
        for rank in range(count):
            copy[rank] = mine[rank]
        copy[count:] = EMPTY
    return best
