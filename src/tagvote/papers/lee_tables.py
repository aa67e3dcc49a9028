"""Lee's Tables 2 to 5, with the printed values beside ours."""

from functools import partial

from tagvote.evaluation.estimates import Estimate
from tagvote.evaluation.metrics import FEWEST_PER_QUERY, unanswerable
from tagvote.evaluation.names import OWNER_TAGS, controlled
from tagvote.features.registry import label
from tagvote.methods.registry import LEE_METHODS
from tagvote.papers.printed_values import LEE_KS, lee_value
from tagvote.papers.results import WorkflowResults, entry
from tagvote.papers.tables import ENTRY, Row, Table, in_words

_REFINEMENT = {"caught": "refinement", "noise_level": "refinement", "auc_per_concept": "retrieval"}
_GAINS = {
    "gain": "P@5 less the baseline's:+.3f",
    "p_value": "p:.2g",
    "shuffled_gain": "The same gain, shuffled:+.3f",
}


def lee_refinement(results: WorkflowResults) -> Table:
    k, rows = results.context["k"], []
    for truth in results.truths:
        measured = [("none", "frequency", 0)]
        for feature in results.features:
            measured += [(feature, name, k) for name in ("knn", *LEE_METHODS)]
            measured.append((controlled(feature), "visual", k))
        for source in measured:
            feature, _, control = source[0].partition(":")
            row = entry(truth, feature, source[1])
            row["method"] += ", shuffled vectors" * bool(control)
            for metric, task in _REFINEMENT.items():
                row |= results.estimate(task, *source, truth, metric).columns(metric)
            rows.append(row)
    shown = ENTRY | {"caught": "Caught:.3f", "noise_level": "Noise level:.3f"}
    shown["auc_per_concept"] = "AUC within a concept:.3f"
    remains = (_what_remains(results, feature) for feature in results.features)
    return Table(
        rows, shown, (f"k = {k:,}. What remains, under {results.protocol_truth}:", *remains)
    )


def _what_remains(results: WorkflowResults, feature: str) -> str:
    def of(method: str, metric: str) -> Estimate:
        used, k = ("none", 0) if method == "frequency" else (feature, results.context["k"])
        return results.estimate(
            _REFINEMENT[metric], used, method, k, results.protocol_truth, metric
        )

    caught, auc = (of("visual", m) - of("baseline", m) for m in ("caught", "auc_per_concept"))
    text = f"{label(feature)}: visual weights change caught by {in_words(caught, '+.3f')}"
    rivals = {"frequency": "tag frequency alone", "knn": "plain kNN"}
    best = of("visual", "caught").value
    if better := [name for method, name in rivals.items() if of(method, "caught").value > best]:
        text += f"; {' and '.join(better)} catch{'es' * (len(better) == 1)} more than Visual"
    remains = ("so no gain is shown to remain", "so a gain remains", "so they do harm")[auc.sign]
    return f"{text}. Within a concept they change AUC by {in_words(auc, '+.3f')}, {remains}."


def _retrieval(results: WorkflowResults, large: bool) -> Table:
    rows, notes = [], [_sizes(results, large)]
    for truth in results.query_truths:
        rows += _rows(results, "retrieval", truth, "random", ["p_at_5", "p_at_10"], large)
        queries = len(results.estimate("retrieval", "none", "random", 0, truth, "p_at_5").units)
        notes.append(f"Truth {truth}: {queries} queries.")
        if left_out := unanswerable(results.truth.judged, results.truth.concepts, truth):
            notes[-1] += (
                f" Unanswerable, with fewer than {FEWEST_PER_QUERY} tagged photos: "
                f"{', '.join(left_out)}."
            )
    shown = dict(ENTRY)
    for n in (5, 10):
        shown |= {f"p_at_{n}": f"P@{n}:.3f", f"paper_p_at_{n}": f"Paper's P@{n}:.2f"}
    return Table(rows, shown | _GAINS, notes, ("shuffled_gain",))


def _recommendation(results: WorkflowResults, large: bool) -> Table:
    task, truth = "recommendation", OWNER_TAGS
    photos = len(results.estimate(task, "none", "frequency", 0, truth, "p_at_5").units)
    shown = {
        "feature": "Feature",
        "method": "Method",
        "p_at_5": "P@5:.3f",
        "paper_p_at_5": "Paper's P@5:.3f",
        **_GAINS,
    }
    note = f"{_sizes(results, large)} {photos} test photos with at least five tags."
    rows = _rows(results, task, truth, "frequency", ["p_at_5"], large)
    if concepts := results.context["concept_truth"]:
        shown |= {
            "concept_share": "Naming a concept:.0%",
            "shown": f"Of those, shown ({concepts}):.3f",
        }
        for row, source in zip(rows, _sources(results, "frequency", large), strict=True):
            row["concept_share"] = results.estimate(task, *source, concepts, "concept_share").value
            row |= results.estimate(task, *source, concepts, "shown").columns("shown")
    return Table(rows, shown, (note,), ("shuffled_gain",))


def _sources(results: WorkflowResults, chance: str, large: bool) -> list[tuple[str, str, int]]:
    """Each row's feature, method and k."""
    k = _k(results, large)
    return [("none", chance, 0), *((f, m, k) for f in results.features for m in LEE_METHODS)]


def _k(results: WorkflowResults, large: bool) -> int:
    return results.context["ks"][-1] if large else results.context["k"]


def _sizes(results: WorkflowResults, large: bool) -> str:
    return (
        f"k = {_k(results, large):,}; 95% intervals in brackets. The paper's values are printed "
        f"ones, for its own data and k = {LEE_KS[large]:,}."
    )


def _rows(
    results: WorkflowResults, task: str, truth: str, chance: str, metrics: list[str], large: bool
) -> list[Row]:
    rows = []
    for feature, method, k in _sources(results, chance, large):
        row = entry(truth, feature, method) | {"k": k}
        for metric in metrics:
            row |= results.estimate(task, feature, method, k, truth, metric).columns(metric)
            row[f"paper_{metric}"] = lee_value(task, metric, feature, method, large)
        if method not in (chance, "baseline"):
            gain, shuffled = (
                results.estimate(task, vectors, method, k, truth, "p_at_5")
                - results.estimate(task, vectors, "baseline", k, truth, "p_at_5")
                for vectors in (feature, controlled(feature))
            )
            row |= (
                gain.columns("gain")
                | {"p_value": gain.p_value()}
                | shuffled.columns("shuffled_gain")
            )
        rows.append(row)
    return rows


lee_table2, lee_table3 = (partial(_retrieval, large=large) for large in (False, True))
lee_table4, lee_table5 = (partial(_recommendation, large=large) for large in (False, True))
