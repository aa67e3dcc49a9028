"""Finding the photos that lack a word, on nus-sample against NUS-WIDE's truth.

The concepts are those that are in use and missing from ten photos or more. In sorted order, the
first and every second one are the design half.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from judges import nus_sample
from measuring import report
from scipy import special
from sklearn.metrics import average_precision_score

import tagvote
from tagvote.verdicts.looks import Looks, comparable
from tagvote.verdicts.suggestions import LEAST_CHANCE

ANSWERS, EXAMPLES = 20, 5
NAME = "bella"  # of a pet, as a word that says nothing of a concept


@dataclass
class Concept:
    meaning: np.ndarray
    tagged: np.ndarray
    shown: np.ndarray


def fitted(data):
    """The model, the table of its tags, and each half's concepts."""
    photos, tags, _ = nus_sample(data)
    model = tagvote.TagModel(feature="siglip2").fit(photos.vectors("siglip2"), photos.lists(tags))
    model, truth = model._fitted[1], pd.read_csv(data / "nus-sample/truth81.csv", index_col=0)
    index, concepts = model.folksonomy.tags, {}
    for word in sorted(set(truth) & set(index.words)):
        tagged = np.isin(np.arange(index.photos), tags["row"][tags["tag"] == word])
        shown = truth[word][photos.table["image"]].to_numpy(bool)
        if (shown & ~tagged).sum() >= 10:
            concepts[word] = Concept(meaning_of(model, word), tagged, shown)
    listed = list(concepts.items())
    return model, tags, {"design": dict(listed[::2]), "held out": dict(listed[1::2])}


def meaning_of(model, word):
    return model.folksonomy.meanings.vectors[model.folksonomy.tags.words.get_loc(word)]


def missing(data):
    model, tags, halves = fitted(data)
    looks = Looks(comparable(model.folksonomy), tags["row"].nunique())

    def odds(meaning, tagged, rows=(), answers=()):
        rows, answers = np.array(rows, int), np.array(answers, bool)
        look = looks.learn(meaning, np.flatnonzero(tagged), rows[answers])
        return looks.corrected(look, rows, answers).odds(looks.points)

    def table(title, headings, measures):
        rows = []
        for name, measure in measures.items():
            found = [np.array([measure(c) for c in half.values()]) for half in halves.values()]
            means = [np.atleast_1d(np.nanmean(each, axis=0)) for each in (*found, np.r_[*found])]
            rows.append((name, *(" → ".join(f"{v:.3f}" for v in mean) for mean in means)))
        report(title, [headings, *halves, "all"], rows)

    def ranked(meaning=True, examples=True):
        def measure(c):
            scores = odds(c.meaning if meaning else None, c.tagged & examples)
            return precision(c, scores, ~c.tagged)

        return measure

    def answered(at_line, honest):
        def measure(c):
            rng, rows, answers, left = np.random.default_rng(0), [], [], ~c.tagged
            before = now = odds(c.meaning, c.tagged)
            for _ in range(ANSWERS):
                wanted = -abs(now - special.logit(LEAST_CHANCE)) if at_line else now
                rows.append(row := np.where(left, wanted, -np.inf).argmax())
                answers.append(c.shown[row] if honest else rng.random() < 0.5)
                left[row], now = False, odds(c.meaning, c.tagged, rows, answers)
            return precision(c, before, left), precision(c, now, left)

        return measure

    def taught(honest):
        def measure(c):
            pool, none = np.flatnonzero(c.shown | (not honest)), np.zeros_like(c.tagged)
            rows, name = (
                np.random.default_rng(0).permutation(pool)[:EXAMPLES],
                meaning_of(model, NAME),
            )
            left, now = ~np.isin(np.arange(len(none)), rows), odds(name, none, rows, [1] * EXAMPLES)
            return precision(c, odds(name, none), left), precision(c, now, left)

        return measure

    ways = {"Meaning": ranked(examples=False), "Examples": ranked(meaning=False), "Both": ranked()}
    table("MAP of the photos that lack a word", "By", ways)
    ways = {
        f"{ANSWERS} {'true' if honest else 'random'} answers {place}": answered(at_line, honest)
        for at_line, place in enumerate(["from the top", "where the fit gives out"])
        for honest in (True, False)
    }
    ways |= {
        f"Named {NAME}, {EXAMPLES} {kind} examples": taught(kind == "true")
        for kind in ("true", "random")
    }
    table("MAP of the photos not yet answered, before → after", "", ways)


def precision(concept, scores, among):
    shown = concept.shown[among]
    return average_precision_score(shown, scores[among]) if shown.any() else np.nan


def suggesting(data):
    model, tags, halves = fitted(data)
    looks, rows = Looks(comparable(model.folksonomy), tags["row"].nunique()), []
    suggested = model.shortlist(model.merges(tags))
    for half, concepts in halves.items():
        lacking = pd.concat(
            pd.DataFrame(
                {
                    "row": np.arange(len(c.shown)),
                    "tag": word,
                    "shown": c.shown,
                    "p_right": special.expit(
                        looks.learn(c.meaning, np.flatnonzero(c.tagged)).odds(looks.points)
                    ),
                }
            )[~c.tagged]
            for word, c in concepts.items()
        )
        offered = suggested.merge(lacking.drop(columns="p_right"))
        lists = {
            "suggestions.csv": offered,
            "The same, by `score`": offered.assign(p_right=offered["score"]),
            **{
                f"Every photo from {cut}": lacking[lacking["p_right"] >= cut]
                for cut in (0.1, 0.5, LEAST_CHANCE)
            },
        }
        for name, some in lists.items():
            deciles = some.groupby(pd.qcut(some["p_right"].rank(method="first"), 10), observed=True)
            gap = (deciles["p_right"].mean() - deciles["shown"].mean()).abs().mean()
            means = some["p_right"].mean(), some["shown"].mean()
            rows.append(
                (half, name, len(some), *means, some["shown"].sum() / lacking["shown"].sum(), gap)
            )
    headings = [
        "Half",
        "List",
        "Pairs",
        "Mean chance",
        "Precision",
        "Recall",
        "Mean gap over deciles",
    ]
    report(f"Suggestions, of which there are {len(suggested):,} for all words", headings, rows)
