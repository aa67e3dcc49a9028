"""Real photos as vectors, and the judges that the benchmarks of verdicts compare.

Vectors and answers are kept in the user's cache folder, as the first run takes about an hour.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import CORES, RELEASE, both_versions, elsewhere

import tagvote
from tagvote.api.embedding import describe_words
from tagvote.collection.listing import assemble
from tagvote.collection.source import Source
from tagvote.collection.tags import TagIndex, tag_table, usual_spellings
from tagvote.collection.truth import join_truth
from tagvote.features.extraction import extract
from tagvote.features.grid import fuse
from tagvote.features.inspection import inspect_photos
from tagvote.features.pretrained import find_network
from tagvote.features.registry import ENCODERS, LOOKER, LOOKER_NETWORK, usual_looks
from tagvote.features.second_look import ask
from tagvote.formats.cache_folder import cache_folder
from tagvote.readers.detection import detect_source
from tagvote.readers.registry import READERS
from tagvote.verdicts.idle_words import idle_words
from tagvote.verdicts.vocabulary import Vocabulary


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
        network = encoder.pretrained and find_network(encoder.pretrained, cache / feature)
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


def cifar10n(data):
    """The photos, and a column of labels for the truth and for each set of people's."""
    labels = pd.read_csv(data / "cifar10n/labels.csv")
    listed = labels[["image"]].assign(
        archive=str(data / "cifar10n/photos.zip"), path=labels["image"]
    )
    return Photos(listed.join(inspect_photos(listed, cache_folder(), CORES))), labels


def tagged_mirflickr(data):
    """The photos that have tags, those, and the ground truth."""
    source = Source("mirflickr", str(data / "mirflickr25k-128px"))
    collection = _collection(source)
    truth = join_truth(collection, READERS["mirflickr"].read_truth(source), None)
    return Photos(collection.photos)[collection.tags["row"].unique()], collection.tags, truth


def judged_mirflickr(data):
    """The 500 uncropped photos whose every tag models judged, and those tags with `relevant`."""
    photos, tags, truth = tagged_mirflickr(data)
    judged = truth.judged.query("truth == 'model_labelled'")[["row", "tag", "relevant"]]
    crops = photos[np.unique(judged["row"])].table
    paths = [str(data / "mirflickr-500" / Path(path).name) for path in crops["path"]]
    listed = crops[["image"]].assign(archive="", path=paths).reset_index(drop=True)
    table = listed.join(inspect_photos(listed, cache_folder(), CORES)).set_axis(crops.index)
    return Photos(table), tags.merge(judged)


def ours(photos, tags, feature="siglip2", looks=0):
    """Each judge gives `row`, `tag`, `score`, `p_wrong` and `verdict`, in the order of `tags`.

    `looks` is as --second-look.
    """
    model = tagvote.TagModel(feature=feature).fit(photos.vectors(feature), photos.lists(tags))
    if looks is None:
        looks = usual_looks(feature, len(photos.table), tags["tag"].nunique())
    if looks:
        fitted, network = model._fitted[1], find_network(LOOKER_NETWORK, cache_folder() / LOOKER)
        questions = fitted.questions(looks)
        answers = ask(photos.table, questions, network, cache_folder(), CORES)
        fitted.hear(questions.assign(answer=answers))
    checked = model.check()
    return checked.assign(row=photos.table.index[checked["image"]])


looking = partial(ours, looks=None)

_RELEASED = """
import tagvote
def run(vectors, lists, meanings):
    tagvote.TagModel._describe = lambda model, spellings: meanings
    return tagvote.TagModel(feature="siglip2").fit(vectors, lists).check()
"""


def released(photos, tags):
    """The last release's defaults, on our vectors of photos and words."""
    table = tag_table(tags["row"], tags.get("spelling", tags["tag"]))
    spellings = usual_spellings(table).sort_index()
    idle = idle_words(TagIndex.from_table(table, table["row"].max() + 1), Vocabulary(spellings))
    meanings = describe_words("siglip2", spellings.tolist(), CORES, idle)[:, :-1]
    with both_versions() as versions, elsewhere(versions[RELEASE], _RELEASED) as call:
        checked = call(photos.vectors("siglip2"), photos.lists(tags), meanings)[1]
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
    found = {"score": scores, "p_wrong": 1 - scores, "verdict": verdicts}
    return tags[["row", "tag"]].assign(**found).reset_index(drop=True)


JUDGES = {
    "tagvote": looking,
    "tagvote, no second look": ours,
    RELEASE: released,
    "cleanlab": cleanlab,
}
QUALITY = ["Average precision", "`remove`", "Its precision", "Its recall", "`review`"]


def quality(checked, wrong):
    """The QUALITY of some verdicts, by the truth. An `unknown` tag ranks last."""
    from sklearn.metrics import average_precision_score

    wrong, removed = np.asarray(wrong, bool), (checked["verdict"] == "remove").to_numpy()
    return (
        average_precision_score(wrong, checked["p_wrong"].fillna(0)) if wrong.any() else "",
        f"{removed.mean():.1%} ({removed.sum()})",
        f"{wrong[removed].mean():.2f}" if removed.any() and wrong.any() else "",
        f"{removed[wrong].mean():.2f}" if wrong.any() else "",
        f"{(checked['verdict'] == 'review').mean():.1%}",
    )
