"""Kennedy's ESP-game study: two players tag photos for which mining found a rare tag."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.collection.tags import normalize, normalize_all, tag_digest
from tagvote.errors import InputError
from tagvote.evaluation.estimates import Bootstrap, Estimate, Estimates, Key
from tagvote.evaluation.kennedy import look_like_one_owners
from tagvote.formats.pages import render
from tagvote.formats.tabular.reading import read_text_columns
from tagvote.methods.reliable_pairs import rarest_first
from tagvote.papers.photos import jpeg_address, pixels_of, public_pairs
from tagvote.papers.printed_values import KENNEDY_CATEGORY_SHARES
from tagvote.progress import listener

FORMAT = 1
CATEGORIES = (*KENNEDY_CATEGORY_SHARES, "other")
UNCATEGORIZED = "uncategorized"
PAPERS_KINDS = "the paper's four"  # as a category: the photos that it would have played

_CATEGORY_NAMES = {
    **{name.removesuffix("s"): name for name in CATEGORIES},
    **{name: name for name in CATEGORIES},
    "makesandmodels": "models",
}
_NAMES_A_CONCEPT = 0.75
_KNOWS_THE_NAME = 0.3


def read_categories(paths: Sequence[str], words: Iterable[str] = ()) -> dict[str, str]:
    """Normalised tag -> category, from tables with those two columns. Blanks are left out.

    One of the `words` may be given by its digest.
    """
    categories: dict[str, str] = {}
    by_digest = {tag_digest(word): word for word in words}
    for path in paths:
        table = read_text_columns(path, ["tag", "category"])
        for line, tag, given in table.loc[
            table["category"] != "", ["tag", "category"]
        ].itertuples():
            category = _CATEGORY_NAMES.get(normalize(given))
            if category is None:
                raise InputError(
                    f"{path}, line {line}: the category {given!r} is not one of "
                    f"{', '.join(CATEGORIES)}."
                )
            if categories.setdefault(by_digest.get(tag, normalize(tag)), category) != category:
                raise InputError(f"{path}, line {line}: {tag!r} already has another category.")
    return categories


def rare_pairs(
    collection: Collection, pairs: pd.DataFrame, categories: dict[str, str]
) -> pd.DataFrame:
    """The reliable pairs whose rarest shared tag is rare, with that tag's `category`."""
    if collection.owners is None:
        pairs = pairs[~look_like_one_owners(pairs, collection.index)]
    rare = rarest_first(pairs[pairs["rare"]])
    return rare.assign(category=[categories.get(tag, UNCATEGORIZED) for tag in rare["tag"]])


def sample_study(collection: Collection, pairs: pd.DataFrame, size: int, seed: int) -> pd.DataFrame:
    """Up to `size` random pairs: `row` and `image` to show, `neighbor`, and their rare `tag`."""
    rare = public_pairs(collection, rare_pairs(collection, pairs, {}))
    shuffled = rare.iloc[np.random.default_rng(seed).permutation(len(rare))]
    chosen = shuffled.drop_duplicates("row").head(size)
    return chosen.assign(image=collection.images(chosen["row"]))[
        ["row", "image", "neighbor", "tag"]
    ]


def study_id(sample: pd.DataFrame) -> str:
    """Tells answers to this sample from answers to another."""
    return "study-" + hashlib.sha256("\n".join(sample["image"]).encode()).hexdigest()[:10]


def read_answers(paths: Sequence[str], sample: pd.DataFrame) -> pd.DataFrame:
    """`player` (0 or 1), `row` and normalised `tag`, from the two files that the page saved."""
    answers, names = [], []
    for player, path in enumerate(paths):
        table = read_text_columns(path, ["format", "study", "player", "photo", "tags"])
        if table.empty:
            raise InputError(f"{path} holds no answers. Have the player save it again.")
        if set(table["format"]) - {str(FORMAT)}:
            raise InputError(f"{path} is not in format {FORMAT} of the study. Upgrade tagvote.")
        numbers = pd.to_numeric(table["photo"], errors="coerce")
        if set(table["study"]) != {study_id(sample)} or not numbers.between(1, len(sample)).all():
            raise InputError(
                f"{path} answers another sample of photos than {study_id(sample)}. Restore the "
                "settings under which its page was made, or have the new page played."
            )
        if normalize_all(table["player"]).nunique() > 1 or numbers.duplicated().any():
            raise InputError(
                f"{path} has several players, or a photo twice. Give a file as it was saved."
            )
        names.append(normalize(table["player"].iloc[0]))
        rows = sample["row"].to_numpy()[numbers.to_numpy(int) - 1]
        typed = table.assign(player=player, row=rows, tag=table["tags"].str.split(r"[,;，、]"))
        answers.append(typed.explode("tag")[["player", "row", "tag"]])
    if len(set(names)) < len(names):
        raise InputError(f"{' and '.join(paths)} are by one player. The study needs two.")
    joined = pd.concat(answers, ignore_index=True)
    joined["tag"] = normalize_all(joined["tag"].str.strip().str.removeprefix("'"))
    return joined[joined["tag"] != ""].drop_duplicates()


def answered_by_both(sample: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """A photo that one player never answered is no disagreement, and so is left out."""
    players = answers.groupby("row")["player"].nunique()
    both = sample[sample["row"].isin(players.index[players == 2])]
    if len(both) < len(sample):
        first, second = (answers.loc[answers["player"] == n, "row"].nunique() for n in (0, 1))
        listener().notice(
            f"The study is unfinished: of {len(sample)} photos the first player answered {first} "
            f"and the second {second}. Only the {len(both)} that both answered count."
        )
    return both


def study_tags(
    collection: Collection, pairs: pd.DataFrame, sample: pd.DataFrame, answers: pd.DataFrame
) -> pd.DataFrame:
    """The sample's tags by `source` ("players" or "mined"), with how many `photos` carry each."""
    mined = pairs.merge(sample[["row", "neighbor"]])
    answers = answers[answers["row"].isin(sample["row"])]
    tags = pd.concat([answers.assign(source="players"), mined.assign(source="mined")])
    counts = pd.Series(collection.index.counts, index=collection.index.words)
    photos = counts.reindex(tags["tag"], fill_value=0).to_numpy()
    return tags.assign(photos=photos)[["source", "row", "tag", "photos"]]


def evaluate_study(
    sample: pd.DataFrame,
    drawn: int,
    tags: pd.DataFrame,
    categories: dict[str, str],
    bootstrap: Bootstrap,
) -> Estimates:
    """Agreement by category. A specific tag is a categorised one, or the photo's own rare tag.

    `sample` holds those of the `drawn` photos that both answered. Rare tags are resampled.
    """
    typed = tags[tags["source"] == "players"]
    agreed = typed[typed.duplicated(["row", "tag"])]
    own = agreed["tag"].to_numpy() == sample.set_index("row")["tag"][agreed["row"]].to_numpy()
    named = [tag for tag, category in categories.items() if category != "other"]
    photos = sample.assign(
        category=[categories.get(tag, UNCATEGORIZED) for tag in sample["tag"]],
        agreement=sample["row"].isin(agreed["row"]),
        specific_agreement=sample["row"].isin(agreed["row"][own | agreed["tag"].isin(named)]),
    )
    groups = [*photos.groupby("category"), ("total", photos)]
    groups.append((PAPERS_KINDS, photos[photos["category"].isin(list(KENNEDY_CATEGORY_SHARES))]))
    estimates = {
        Key("study", "none", "players", 0, str(category), metric): bootstrap.mean(
            part[metric], part["tag"]
        )
        for category, part in groups
        for metric in ("agreement", "specific_agreement")
    }
    # A word that no photo carries has no frequency; counting it as one photo favours the players.
    logs = np.log10(tags["photos"].clip(lower=1)).groupby([tags["row"], tags["source"]]).mean()
    by_source = logs.unstack().reindex(columns=["players", "mined"]).dropna()
    rare_tags = sample.set_index("row")["tag"][by_source.index]
    totals = {
        "log_frequency_gap": bootstrap.mean(by_source["players"] - by_source["mined"], rare_tags),
        "photos_drawn": Estimate.exact(drawn),
    }
    return estimates | {
        Key("study", "none", "players", 0, "total", m): e for m, e in totals.items()
    }


def study_page(collection: Collection, sample: pd.DataFrame) -> str:
    """Neither the photos' tags nor their names are on the page, as they would give hints."""
    photos = [
        {"address": jpeg_address(pixels_of(collection, row, 640)), "credit": credit}
        for row, credit in collection.photos["credit"][sample["row"]].items()
    ]
    caveat = collection.about["caveat"]
    return render(
        Path(__file__).parent / "templates/study_page.html",
        photos=photos,
        study=study_id(sample),
        format=FORMAT,
        caveat=caveat,
    )


def simulate_answers(
    sample: pd.DataFrame, concepts: pd.DataFrame, player: int, seed: int
) -> pd.DataFrame:
    """For the demo only: a file as the page saves it, by a player who seldom knows a name."""
    rng = np.random.default_rng([seed, player])
    shown = concepts.groupby("row")["tag"].unique()
    answers = [
        [concept for concept in shown.get(row, []) if rng.random() < _NAMES_A_CONCEPT]
        + [name] * (rng.random() < _KNOWS_THE_NAME)
        for row, name in zip(sample["row"], sample["tag"], strict=True)
    ]
    # A blank would be a photo left unanswered.
    answers = [
        tags or [rng.choice([*shown.get(row, []), "photo"])]
        for row, tags in zip(sample["row"], answers, strict=True)
    ]
    return pd.DataFrame(
        {
            "format": FORMAT,
            "study": study_id(sample),
            "player": f"simulated player {player}",
            "photo": range(1, len(sample) + 1),
            "tags": [", ".join(tags) for tags in answers],
        }
    )
