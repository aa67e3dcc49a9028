"""RobustPCA's solver: accelerated proximal gradient, in float32 and a block of photos at a time."""

from functools import partial

import numpy as np
from scipy import sparse

from tagvote.parallel import blocks, thread_map
from tagvote.progress import with_progress

_SMOOTHNESS = 2.0**-10  # λ₂, and λ₁ is 1
_STEPS, _TOLERANCE = 50, 1e-4


def low_rank_part(
    target: np.ndarray, by_photo: sparse.csr_array, by_word: np.ndarray, threads: int
) -> np.ndarray:
    """The A of docs/survey-methods.md, from Ỹ and the two Laplacians."""
    spectra = _largest_eigenvalue(by_photo) ** 2 + _largest_eigenvalue(by_word) ** 2
    bound = float(np.sqrt(4 * _SMOOTHNESS**2 * spectra + 6))
    parts = [slice(block.start, block.stop) for block in blocks(len(target), 512)]
    graphs = {part.start: by_photo[part].astype(np.float32) for part in parts}
    by_word = by_word.astype(np.float32)
    # Of A and of E: where it is, and the point ahead of that at which the gradient is taken.
    low, low_ahead, errors, errors_ahead, stepped = (np.zeros_like(target) for _ in range(5))

    def misfit(part: slice) -> np.ndarray:
        return low_ahead[part] + errors_ahead[part] - target[part]

    def descend(mu: float, part: slice) -> np.ndarray:
        roughness = graphs[part.start] @ low_ahead + low_ahead[part] @ by_word
        stepped[part] = low_ahead[part] - (mu * _SMOOTHNESS * roughness + misfit(part)) / bound
        return stepped[part].T @ stepped[part]

    def shrink(mu: float, excess: np.ndarray, momentum: float, part: slice) -> np.ndarray:
        """Returns the squared norms of the residual and of the new point."""
        new_low = stepped[part] - stepped[part] @ excess
        new_errors = errors_ahead[part] - misfit(part) / bound
        new_errors -= np.clip(new_errors, -mu / bound, mu / bound)
        moves = new_low - low_ahead[part], new_errors - errors_ahead[part]
        residuals = [(moves[0] + moves[1]) / bound - move for move in moves]
        for new, now, ahead in ((new_low, low, low_ahead), (new_errors, errors, errors_ahead)):
            ahead[part] = new + momentum * (new - now[part])
            now[part] = new
        return np.array(
            [sum(np.vdot(m, m) for m in two) for two in (residuals, (new_low, new_errors))]
        )

    pace = 1.0
    for step in with_progress(range(_STEPS), _STEPS):
        mu, next_pace = 0.9**step, (1 + (1 + 4 * pace**2) ** 0.5) / 2
        gram = sum(thread_map(partial(descend, mu), parts, threads), np.zeros(by_word.shape))
        shrunk = partial(shrink, mu, _excess(gram, mu / bound), (pace - 1) / next_pace)
        residual, size = np.sqrt(sum(thread_map(shrunk, parts, threads), np.zeros(2)))
        if residual <= _TOLERANCE * max(size, 1):
            break
        pace = next_pace
    return low


def _excess(gram: np.ndarray, threshold: float) -> np.ndarray:
    """From GᵀG, the X for which G − GX has G's singular values, each lowered by `threshold`."""
    squares, axes = np.linalg.eigh(gram)
    shares = threshold / np.sqrt(np.maximum(squares, threshold**2))
    return ((axes * shares) @ axes.T).astype(np.float32)


def _largest_eigenvalue(laplacian: sparse.csr_array | np.ndarray) -> float:
    """By power iteration, which is close enough for the size of a step."""
    vector = np.random.default_rng(0).normal(size=laplacian.shape[0])
    for _ in range(50):
        vector = laplacian @ (vector / max(np.linalg.norm(vector), 1e-30))
    return float(np.linalg.norm(vector))
