"""Real photos as vectors, and the three judges that the benchmarks of verdicts compare.

Vectors are kept in the user's cache folder, since the first run takes about an hour on two cores.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from measuring import CORES

import tagvote
from tagvote.api.vector_input import as_labelled
from tagvote.collection.listing import assemble
from tagvote.collection.marks import NO_MARKS
from tagvote.collection.source import Source
from tagvote.collection.tags import TagIndex
from tagvote.collection.truth import join_truth
from tagvote.features.extraction import extract
from tagvote.features.grid import fuse
from tagvote.features.inspection import inspect_photos
from tagvote.features.pretrained import find_network
from tagvote.features.registry import ENCODERS
from tagvote.formats.cache_folder import cache_folder
from tagvote.methods.folksonomy import Folksonomy
from tagvote.model.fitted import FittedModel
from tagvote.readers.detection import detect_source
from tagvote.readers.registry import READERS
from tagvote.verdicts.names import Goal


@dataclass(frozen=True)
class Photos:
    """`table` is the collection's, for the photos that are used. Its index is their rows there."""

    table: pd.DataFrame

    def __getitem__(self, rows):
        return Photos(self.table.loc[rows])

    def vectors(self, feature):
        if "+" in feature:
            return np.vstack(list(fuse([self.vectors(part) for part in feature.split("+")])))
        encoder, cache = ENCODERS[feature], cache_folder()
        network = find_network(encoder.pretrained, cache / feature)
        return extract(feature, self.table, encoder.settings, network, cache, CORES)

    def lists(self, pairs):
        """From `row` and `tag` to each photo's tags."""
        tags = pairs.groupby("row")["tag"].agg(list)
        return [tags.get(row, []) for row in self.table.index]


def _collection(source):
    reader = READERS[source.reader]
    listing = reader.read(source)
    return assemble(listing, inspect_photos(listing.photos, cache_folder(), CORES), reader.caveat)


def nus_sample(data):
    """The photos, their tags, and their categories as `row` and `tag`."""
    folder = data / "nus-sample"
    collection = _collection(detect_source(folder / "photos", folder / "tags.csv"))
    categories = pd.read_csv(folder / "categories.csv")
    rows = pd.Index(collection.photos["image"]).get_indexer(categories["image"])
    return (
        Photos(collection.photos),
        collection.tags,
        pd.DataFrame({"row": rows, "tag": categories["category"]}),
    )


def tagged_mirflickr(data):
    """The photos that have tags, those, and the ground truth."""
    source = Source("mirflickr", str(data / "mirflickr25k-128px"))
    collection = _collection(source)
    truth = join_truth(collection, READERS["mirflickr"].read_truth(source), None)
    return Photos(collection.photos)[collection.tags["row"].unique()], collection.tags, truth


def ours(photos, tags, feature="siglip2"):
    """Each judge gives `row`, `tag`, `score` and `verdict`, in the order of `tags`."""
    model = tagvote.TagModel(feature=feature).fit(photos.vectors(feature), photos.lists(tags))
    checked = model.check()
    return checked.assign(row=photos.table.index[checked["image"]])


def released(photos, tags):
    """The defaults of a191d13: DINOv2, a loss of 0.1, and no knowledge of words."""
    given = as_labelled(photos.vectors("dinov2"), photos.lists(tags))
    index = TagIndex.from_table(given.tags, len(given.points))
    model = FittedModel(Folksonomy(given.points, index, threads=CORES), "auto")
    checked = given.pairs().join(model.check(NO_MARKS, Goal(loss=0.1)).table)
    return checked.assign(row=photos.table.index[checked["image"]])


def cleanlab(photos, tags, words=None):
    """From five-fold logistic regressions on our own SigLIP 2 vectors. Its flags are `remove`.

    It needs a word on five photos. `words` spares it those that nobody will look at.
    """
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    photos = photos[tags["row"].unique()]
    vectors = photos.vectors("siglip2").astype(np.float32)
    vectors = (vectors - vectors.mean(axis=0)) / vectors.std(axis=0)
    places = photos.table.index.get_indexer(tags["row"])

    def judge(labels):
        model = LogisticRegression(C=0.003, max_iter=300)
        chances = cross_val_predict(model, vectors, labels, cv=5, method="predict_proba")
        return get_label_quality_scores(labels, chances), find_label_issues(
            labels, chances, n_jobs=1
        )

    scores, verdicts = np.ones(len(tags)), np.full(len(tags), "unknown", object)
    if tags["row"].is_unique:
        scores, flagged = judge(pd.factorize(tags["tag"])[0])
        verdicts = np.where(flagged, "remove", "keep")
    else:
        for word, pairs in tags.groupby("tag").indices.items():
            if 5 <= len(pairs) <= len(vectors) - 5 and (words is None or word in words):
                quality, flagged = judge(
                    np.isin(np.arange(len(vectors)), places[pairs]).astype(int)
                )
                scores[pairs] = quality[places[pairs]]
                verdicts[pairs] = np.where(flagged[places[pairs]], "remove", "keep")
    return tags[["row", "tag"]].assign(score=scores, verdict=verdicts).reset_index(drop=True)


JUDGES = {"tagvote": ours, "a191d13": released, "cleanlab": cleanlab}
