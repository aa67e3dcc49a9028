"""The public face of the fitted model."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tagvote.api import arguments
from tagvote.api.arguments import as_answers, as_cells
from tagvote.api.embedding import as_meanings, describe_words, feature_of, require_width
from tagvote.api.vector_input import as_labelled, as_points, as_predictions, in_order_of
from tagvote.collection.marks import NO_MARKS, marks_on
from tagvote.collection.tags import TagIndex
from tagvote.errors import InputError
from tagvote.features.registry import OWN_VECTORS, part_with_words, require_known
from tagvote.formats.bundles import Bundle
from tagvote.formats.files import StrPath
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.methods.registry import AUTO, require_method
from tagvote.model.fitted import FittedModel
from tagvote.model.saving import Labelled, SavedModel, read_model, write_model
from tagvote.neighbors.points import OwnerRules, Points, same_points
from tagvote.verdicts.idle_words import idle_words
from tagvote.verdicts.names import Goal
from tagvote.verdicts.vocabulary import Vocabulary


class TagModel:
    """Learns once from tagged photos, then judges and suggests tags for those and for new ones.

    Args:
        method: what scores the tags: "auto", "visual" (Lee's Eq. 8), "baseline", "rank", "knn",
            or one of the survey's, such as "tagprop" (docs/survey-methods.md).
        feature: the encoder that made the vectors, as `embed` names it. With "siglip2" the model
            knows what the tags mean, and can judge rare ones. None tells that from the vectors,
            and "embeddings" uses them alone.
        k: the most neighbours to ask. None is 4% of the photos, from 10 to 1,000.
        threads: None is every core. It changes no result.

    Example: 60 photos each of cats and dogs, and the first cat is called a dog.

    >>> import numpy as np
    >>> import tagvote
    >>> cat, dog = np.array([[4.0, 0, 0], [0, 4, 0]])
    >>> vectors = np.random.default_rng(0).normal([cat] * 60 + [dog] * 60, 0.3)
    >>> labels = ["dog"] + ["cat"] * 59 + ["dog"] * 60
    >>> model = tagvote.TagModel().fit(vectors, labels)
    >>> model.check().query("verdict != 'keep'")[["image", "tag", "verdict"]]
       image  tag verdict
    0      0  dog  remove
    """

    def __init__(
        self,
        method: str = AUTO,
        feature: str | None = None,
        k: int | None = None,
        threads: int | None = None,
    ) -> None:
        require_method(method)
        if feature is not None:
            require_known(feature, [OWN_VECTORS])
        self._method, self._named, self._feature = method, feature, feature
        self._k, self._threads = arguments.as_optional_count("k", k), arguments.as_threads(threads)
        self._fitted: tuple[Labelled, FittedModel] | None = None
        self._marks = NO_MARKS

    def __repr__(self) -> str:
        return f"TagModel(method={self._method!r}, feature={self._named!r}, k={self._k!r})"

    def __getstate__(self) -> dict[str, Any]:
        """What `save` writes, since the fitted parts hold locks."""
        fitted = self._fitted and (
            self._fitted[0],
            self._fitted[1].learn(),
            _word_vectors(self._fitted[1]),
        )
        return vars(self) | {"_fitted": fitted}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state["_fitted"]:
            self._fitted = state["_fitted"][0], self._model_of(*state["_fitted"])

    def fit(self, vectors: Any, tags: Any, owners: Any = None, *, predictions: Any = None) -> Self:
        """Learn from N photos, in place of any earlier ones and their judgements.

        Args:
            vectors: N × D numbers: an array, a frame, a sparse matrix, a tensor or N vectors.
            tags: N lists of strings or of integers; N labels; an N × V matrix or frame of 0 and
                1; or a frame with the columns `image` and `tag`.
            owners: N names. A photo's owner then has no vote, and every other owner has one.
            predictions: where photos have one class each, your own model's held-out
                probabilities, as further evidence: a frame with a column for each class, or an
                N × C array whose columns are the classes in sorted order.

        Series, frames and dicts are aligned by index. Bad input raises ValueError.

        >>> import pandas as pd
        >>> import tagvote
        >>> vectors = pd.DataFrame([[1, 0], [9, 1], [0, 1]], index=["a", "b", "c"])
        >>> tags = pd.Series({"c": ["sky"], "b": ["sea"], "a": ["sea"]})
        >>> model = tagvote.TagModel("knn", k=1).fit(vectors, tags)
        >>> model.check()[["image", "tag", "score"]]
          image  tag  score
        0     a  sea    1.0
        1     b  sea    1.0
        2     c  sky    0.0
        """
        photos = as_labelled(vectors, tags, owners)
        if photos.tags.empty:
            raise InputError("None of the photos has a tag, so there is nothing to learn.")
        if predictions is not None:
            photos = replace(photos, predictions=as_predictions(predictions, photos))
        meanings, self._feature = None, self._named or feature_of(photos.points)
        if part_with_words(self._feature):
            require_width(str(self._feature), photos.points.vectors.shape[1])
            if not photos.numeric:
                index = TagIndex.from_table(photos.tags, len(photos.points))
                idle = idle_words(index, Vocabulary(photos.spellings))
                meanings = self._describe(photos.spellings, idle)
        model = self._model_of(photos, meanings=meanings)
        model.folksonomy.notice_lowered_k()
        model.learn()
        self._fitted, self._marks = (photos, model), NO_MARKS
        return self

    def check(
        self,
        vectors: Any = None,
        tags: Any = None,
        *,
        precision: float | None = None,
        loss: float | None = None,
    ) -> pd.DataFrame:
        """A verdict on every tag: of the fitted photos, or of M unseen ones.

        Args:
            vectors, tags: M × D and M entries, as for `fit`. Without them, each fitted photo is
                judged by the others. So is one that is passed again, which its vector shows.
            precision: the share of "remove" that should really be wrong. None is 0.9.
            loss: instead, the share of good, judgeable tags that "remove" may take.

        Returns a row per tag: `image` (the row number, or the index of pandas input), `tag`,
        `score`, `verdict` ("keep", "review", "remove" or "unknown"), `reason`, `p_wrong` (the
        chance that the tag is wrong, or NaN if it is "unknown"), and `proposed`: for a doubted
        class the one that fits better. Where there is none it is "", or NA among integers.

        >>> import numpy as np
        >>> import tagvote
        >>> cat, dog = np.array([[4.0, 0, 0], [0, 4, 0]])
        >>> vectors = np.random.default_rng(0).normal([cat] * 60 + [dog] * 60, 0.3)
        >>> model = tagvote.TagModel().fit(vectors, ["cat"] * 60 + ["dog"] * 60)
        >>> model.check([cat], [["cat", "dog", "fox"]])[["tag", "verdict", "reason"]]
           tag  verdict            reason
        0  cat     keep        good score
        1  dog   review  borderline score
        2  fox  unknown          too rare
        """
        fitted, model = self._require_fitted()
        goal = Goal.of(arguments.as_precision(precision), arguments.as_loss(loss))
        if (vectors is None) != (tags is None):
            raise InputError("Give both vectors and tags for unseen photos, or neither.")
        if vectors is None:
            photos, table = fitted, model.check(self._marks, goal).table
        else:
            photos = as_labelled(in_order_of(fitted.columns, vectors), tags)
            if photos.numeric != fitted.numeric and len(photos.tags):
                kind = "integers" if fitted.numeric else "strings"
                raise InputError(f"tags must be {kind}, as those that the model was fitted on.")
            table = self._check_given(photos, goal)
        proposed = pd.Series(np.append(fitted.spellings, "")[table["proposed"]], dtype="str")
        if fitted.numeric:
            proposed = proposed.mask(proposed == "").astype("Int64")
        shown = table[["score", "verdict", "reason", "p_wrong"]]
        return photos.pairs().join(shown).assign(proposed=proposed)

    def suggest(self, vectors: Any = None, *, top: int = 5) -> pd.DataFrame:
        """The `top` tags that each fitted photo lacks, or for each of M × D unseen `vectors`.

        Returns `image`, `tag` (in its most frequent spelling) and `score`, best first for each
        image. With "auto" the score estimates the chance that someone would give the tag.

        >>> import numpy as np
        >>> import tagvote
        >>> cat, dog = np.array([[4.0, 0, 0], [0, 4, 0]])
        >>> vectors = np.random.default_rng(0).normal([cat] * 60 + [dog] * 60, 0.3)
        >>> model = tagvote.TagModel().fit(vectors, ["cat"] * 60 + ["dog"] * 60)
        >>> model.suggest([dog, cat], top=1).round(1)
           image  tag  score
        0      0  dog    1.0
        1      1  cat    1.0
        """
        photos, model = self._require_fitted()
        top, queries, images = arguments.as_count("top", top), model.folksonomy.own, photos.images
        if vectors is not None:
            points, entries = as_points(in_order_of(photos.columns, vectors))
            queries = unseen_queries(model, points, "vectors")
            images = pd.RangeIndex(len(points)) if entries.labels is None else entries.labels
        return photos.suggestions(images, model.suggest(queries, top))

    def calibrate(self, judgements: Any) -> Self:
        """Take people's judgements of the fitted tags, in place of any earlier ones.

        Args:
            judgements: a frame, a file or a list of files, with a row per judgement and the
                columns `image`, `tag` and `relevant`; optionally `judge` and `sample`.

        A judgement overrules its tag's verdict, and corrects the other tags' chances. With a
        `loss`, enough right tags (44 at 0.1) set the threshold, so they must be a random sample:
        give any others the `sample` "browsed".

        >>> import pandas as pd
        >>> import tagvote
        >>> model = tagvote.TagModel().fit([[1, 0], [9, 1], [0, 1]], ["sea", "sea", "sky"])
        >>> marks = pd.DataFrame({"image": [2], "tag": ["sky"], "relevant": [False]})
        >>> model.calibrate(marks).check()["reason"].tolist()
        ['too rare', 'too rare', 'judged wrong']
        """
        photos, _ = self._require_fitted()
        names = pd.DataFrame({"image": as_cells(photos.images), "digest": ""})
        self._marks = marks_on(photos.tags, names, as_answers(judgements))
        return self

    def save(self, path: StrPath) -> None:
        """Write one file of plain data: the N × D vectors, tags, judgements and what was learned.

        >>> import tagvote
        >>> model = tagvote.TagModel().fit([[1, 0], [9, 1], [0, 1]], ["sea", "sea", "sky"])
        >>> model.save("sea.tagvote")
        """
        photos, model = self._require_fitted()
        settings = {"method": self._method, "feature": self._feature, "k": self._k}
        saved = SavedModel(settings, photos, self._marks, model.learn(), _word_vectors(model))
        write_model(arguments.as_path("path", path), saved)

    @classmethod
    def load(cls, path: StrPath, *, threads: int | None = None) -> Self:
        """A saved model, which gives the same answers and takes M × D vectors as before.

        >>> import tagvote
        >>> model = tagvote.TagModel().fit([[1, 0], [9, 1], [0, 1]], ["sea", "sea", "sky"])
        >>> model.save("sea.tagvote")
        >>> tagvote.TagModel.load("sea.tagvote").check().equals(model.check())
        True
        """
        saved = read_model(arguments.as_path("path", path))
        loaded = cls(**saved.settings, threads=threads)
        loaded._fitted = saved.photos, loaded._model_of(saved.photos, saved.learned, saved.meanings)
        loaded._marks = saved.marks
        return loaded

    def _check_given(self, photos: Labelled, goal: Goal) -> pd.DataFrame:
        """A photo that was fitted is judged without itself, and its fitted tags just as ever."""
        fitted, model = self._require_fitted()
        twins, parts = same_points(fitted.points, photos.points), []
        pairs = photos.tags.assign(twin=twins[photos.tags["row"]])
        own = fitted.tags.reset_index(names="pair").rename(columns={"row": "twin"})
        known = pairs.reset_index().merge(own[["twin", "tag", "pair"]]).set_index("index")
        if len(known) or pairs.empty:
            parts.append(
                model.check(self._marks, goal).table.iloc[known["pair"]].set_axis(known.index)
            )
        for is_fitted, new in pairs.drop(known.index).groupby(pairs["twin"] >= 0):
            places, rows = pd.factorize(new["row"])
            words = model.folksonomy.tags.words
            index = TagIndex.in_terms_of(words, new.assign(row=places), len(rows))
            if is_fitted:
                queries = model.folksonomy.among_own(twins[rows], index)
            else:
                queries = unseen_queries(model, photos.points[rows.to_numpy()], "vectors", index)
            spellings = pd.concat([fitted.spellings, photos.spellings[index.words[len(words) :]]])
            if (meanings := queries.meanings) and len(spellings) > len(words):
                table = np.vstack([meanings.table, self._describe(spellings.iloc[len(words) :])])
                queries = replace(queries, meanings=replace(meanings, table=table))
            vocabulary = Vocabulary(None if fitted.numeric else spellings)
            parts.append(
                model.check_unseen(queries, vocabulary, self._marks, goal).set_axis(new.index)
            )
        return pd.concat(parts).sort_index()

    def _model_of(
        self, photos: Labelled, learned: Bundle | None = None, meanings: np.ndarray | None = None
    ) -> FittedModel:
        """It has learned nothing yet, beyond what it is handed."""
        tags = TagIndex.from_table(photos.tags, len(photos.points))
        rules = OwnerRules(photos.owners)
        folksonomy = Folksonomy(photos.points, tags, rules, self._k, threads=self._threads)
        if meanings is not None:
            columns = photos.points.vectors.shape[1]
            folksonomy = replace(
                folksonomy, meanings=as_meanings(str(self._feature), columns, meanings)
            )
        vocabulary = Vocabulary(None if photos.numeric else photos.spellings)
        model = FittedModel(folksonomy, self._method, learned, vocabulary)
        model.predictions = photos.predictions
        return model

    def _describe(self, spellings: pd.Series, idle: np.ndarray | None = None) -> np.ndarray:
        return describe_words(str(self._feature), spellings.tolist(), self._threads, idle)

    def _require_fitted(self) -> tuple[Labelled, FittedModel]:
        if self._fitted is None:
            raise InputError("The model is not fitted yet. Call fit(vectors, tags) first.")
        return self._fitted


def _word_vectors(model: FittedModel) -> np.ndarray | None:
    return model.folksonomy.meanings.table if model.folksonomy.meanings else None


def unseen_queries(
    model: FittedModel, points: Points, name: str, tags: TagIndex | None = None
) -> Queries:
    given, wanted = points.vectors.shape[1], model.folksonomy.points.vectors.shape[1]
    if given != wanted:
        raise InputError(f"{name} has {given} columns, but the fitted vectors have {wanted}.")
    return model.folksonomy.unseen(points, tags)
