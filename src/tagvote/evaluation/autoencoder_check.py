"""Did the autoencoder learn? It is compared with itself untrained, on photos that it never saw."""

import numpy as np

from tagvote.collection.photos import Collection
from tagvote.collection.truth import GroundTruth
from tagvote.evaluation.estimates import Bootstrap, Estimate, Estimates, Key
from tagvote.features import autoencoder
from tagvote.features.grid import to_grid
from tagvote.features.networks import one_torch_thread
from tagvote.formats.images import StoredPhotos
from tagvote.neighbors.points import Points
from tagvote.neighbors.search import search

NEIGHBORS = 20
_MOST_PHOTOS = 2500


@one_torch_thread()
def check_autoencoder(
    collection: Collection, truth: GroundTruth, model: dict[str, np.ndarray], bootstrap: Bootstrap
) -> Estimates:
    rows = model["held_out"][:_MOST_PHOTOS]
    squares = autoencoder.load_squares(StoredPhotos(collection.photos), rows, 1)
    pixels = autoencoder.as_input(squares).flatten(1).numpy()
    labels = {
        name: [set(found.get(row, ())) for row in rows]
        for name, table in (("tag", collection.tags), ("concept", truth.concepts))
        if len(found := table[table["row"].isin(rows)].groupby("row")["tag"].unique())
    }
    k = max(1, min(NEIGHBORS, len(rows) - 1))

    def measure(neighbors: np.ndarray, restored: np.ndarray) -> dict[str, Estimate]:
        measured = {"squared_error": bootstrap.mean(np.square(restored - pixels).mean(axis=1))}
        for name, sets in labels.items():
            overlaps = [
                np.mean([len(own & sets[other]) / len(own | sets[other]) for other in others])
                for own, others in zip(sets, neighbors, strict=True)
                if own
            ]
            measured[f"{name}_overlap"] = bootstrap.mean(np.array(overlaps))
        return measured

    shifts = np.random.default_rng(bootstrap.seed).integers(1, max(len(rows), 2), (len(rows), k))
    measured = {
        "chance": measure((np.arange(len(rows))[:, None] + shifts) % len(rows), pixels.mean(0))
    }
    networks = {
        "untrained": autoencoder.untrained(bootstrap.seed),
        "trained": autoencoder.trained(model),
    }
    for name, network in networks.items():
        codes = autoencoder.run(network[0], squares)
        points = Points.of(to_grid(codes - codes.mean(axis=0)))
        neighbors = np.vstack([block.load().rows for block in search(points, points, k)])
        measured[name] = measure(neighbors, autoencoder.run(network, squares))
    return {
        Key("autoencoder", "autoencoder", name, k, "held_out", metric): estimate
        for name, metrics in measured.items()
        for metric, estimate in metrics.items()
    }
