"""Kennedy's Table 1, what each mining rule keeps, and the checks of our two stand-ins."""

import pandas as pd

from tagvote.evaluation.kennedy import look_like_one_owners, under_rule
from tagvote.evaluation.names import QUERIES, QUERY_TAGS, SHUFFLED_WITHIN, controlled
from tagvote.features.registry import label
from tagvote.methods.reliable_pairs import photo_pair_ids
from tagvote.papers.printed_values import KENNEDY_STUDY
from tagvote.papers.results import WorkflowResults
from tagvote.papers.study import CATEGORIES, PAPERS_KINDS, UNCATEGORIZED
from tagvote.papers.tables import Row, Table

_RULES = {
    "user_tags": "None: all user tags",
    "shared_tag": "A shared tag",
    "different_owners": "and different owners",
    "rare_tag": "and different owners, rare tag",
    "reliable": "and different owners, no copy (reliable)",
}
_CONTROLLED = {
    "confirmed": "Reliable query tags:,.0f",
    "precision": "Right:.1%",
    "queries": "Queries with ten:.0f",
    "user_precision": "Their user tags:.3f",
    "reliable_precision": "Their reliable tags:.3f",
    "precision_difference": "Difference:+.3f",
}


def kennedy_rules(results: WorkflowResults) -> Table:
    k, truths = results.context["neighbors"], results.context["judged_by"]
    names = _RULES
    if not results.about["owners"]:
        names = {rule: name.replace("different owners, ", "") for rule, name in _RULES.items()}
        del names["different_owners"]
    rows = []
    for feature in results.features:
        for rule, name in names.items():
            measured = ("reliable_tags", feature, rule, k)
            row: Row = {"feature": label(feature), "rule": name}
            row |= {
                count: results.estimate(*measured, "none", count).value
                for count in ("pairs", "photos")
            }
            row |= results.estimate(*measured, "none", "yield").columns("yield")
            for truth in truths:
                row |= results.estimate(*measured, truth, "precision").columns(f"precision_{truth}")
            rows.append(row)
    shown = {
        "feature": "Feature",
        "rule": "Rule",
        "pairs": "Unordered pairs:,.0f",
        "photos": "Photos with a match:,.0f",
        "yield": "Yield:.1%",
        **{f"precision_{truth}": f"Precision ({truth}):.1%" for truth in truths},
    }
    notes = [f"{k} neighbours. The paper prints a yield of 7%, among 19.6 million photos."]
    if QUERIES in truths:
        notes.append(
            f"Under {QUERIES}, any shared tag confirms a photo. That mostly measures how popular "
            f"a tag is, and is not the paper's test, which is under {QUERY_TAGS}."
        )
    return Table(rows, shown, notes)


def kennedy_controls(results: WorkflowResults) -> Table:
    k, rows = results.context["neighbors"], []
    for truth in (name for name in results.context["judged_by"] if name != QUERIES):
        for feature in results.features:
            vectors = {"Real": feature, "Shuffled": controlled(feature)}
            if truth == QUERY_TAGS:
                vectors["Shuffled within each query"] = controlled(feature, SHUFFLED_WITHIN)
            for name, source in vectors.items():
                row: Row = {"truth": truth, "feature": label(feature), "vectors": name}
                for metric in _CONTROLLED:
                    found = results.estimate("reliable_tags", source, "reliable", k, truth, metric)
                    row |= found.columns(metric)
                rows.append(row)
    shown = {"truth": "Truth", "feature": "Feature", "vectors": "Vectors", **_CONTROLLED}
    note = "Shuffled rows are means over the shuffles."
    return Table(rows, shown, (note,), ("precision", "user_precision", "reliable_precision"))


def kennedy_stand_in(results: WorkflowResults) -> Table:
    rows: list[Row] = []
    for feature, mined in results.frames("all_pairs").items():
        pairs = mined.assign(alike=look_like_one_owners(mined, results.collection.index))
        pairs = under_rule(pairs[pairs["rare"]], "shared_tag")
        pairs = pairs[~photo_pair_ids(pairs).duplicated()]
        alike, same = pairs["alike"], ~pairs["different_owners"]
        shares: dict[str, pd.Series] = {
            "one_owners": same,
            "dropped": alike[same],
            "lost": alike[~same],
            "left": same[~alike],
        }
        row = {"feature": label(feature), "pairs": len(pairs)}
        rows.append(row | {name: part.mean() for name, part in shares.items()})
    shown = {
        "feature": "Feature",
        "pairs": "Pairs with a rare tag:,",
        "one_owners": "One owner's:.1%",
        "dropped": "Of those, dropped:.1%",
        "lost": "Of the others, dropped:.1%",
        "left": "One owner's, among those kept:.1%",
    }
    return Table(rows, shown)


def kennedy_table1(results: WorkflowResults) -> Table:
    rows: list[Row] = []
    for category in (*CATEGORIES, UNCATEGORIZED, PAPERS_KINDS, "total"):
        agreed, specific = (
            results.estimate("study", "none", "players", 0, category, metric)
            for metric in ("agreement", "specific_agreement")
        )
        if len(agreed.units) or category in KENNEDY_STUDY:
            printed = ("paper_photos", "paper_agreement", "paper_specific")
            rows.append(
                {"category": category, "photos": len(agreed.units)}
                | agreed.columns("agreement")
                | specific.columns("specific")
                | dict(zip(printed, KENNEDY_STUDY.get(category, ()), strict=False))
            )
    shown = {
        "category": "Category",
        "photos": "Photos:,.0f",
        "agreement": "Agreement:.0%",
        "specific": "Specific:.0%",
        "paper_photos": "Paper's photos:.0f",
        "paper_agreement": "Paper's agreement:.0%",
        "paper_specific": "Paper's specific:.0%",
    }
    note = "The paper played only its four categories, which add up to 101 photos, as printed."
    if reason := results.context["no_study"]:
        note = f"Not measured. {reason} {note}"
    drawn = results.estimate("study", "none", "players", 0, "total", "photos_drawn").value
    if (answered := rows[-1]["photos"]) < drawn:
        part = f"Unfinished: only the {answered} of {drawn:.0f} photos that both answered count."
        note = f"{part} {note}"
    return Table(rows, shown, (note,))


def autoencoder(results: WorkflowResults) -> Table:
    names = {
        "chance": "Mean image; random neighbours",
        "untrained": "Untrained",
        "trained": "Trained",
    }
    rows: dict[str, Row] = {method: {"network": name} for method, name in names.items()}
    for key, estimate in results.estimates.items():
        rows[key.method] |= estimate.columns(key.metric)
        if key.method == "trained":
            gain = estimate - results.estimates[key._replace(method="untrained")]
            rows.setdefault("gain", {"network": "Trained less untrained"}).update(
                gain.columns(key.metric)
            )
    shown = {
        "network": "Network",
        "squared_error": "Squared error:.4f",
        "tag_overlap": "Tag overlap:.4f",
        "concept_overlap": "Concept overlap:.3f",
    }
    note = (
        "The network is a stand-in for the paper's, whose layers and weights were never published."
    )
    return Table(list(rows.values()), shown, (note,))
