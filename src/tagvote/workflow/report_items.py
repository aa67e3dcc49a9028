"""Which figures and tables a collection can have, and what they are told of its run."""

from typing import Any

from tagvote.papers.catalogue import ITEMS, by_a_model
from tagvote.workflow.run_setup import RunSetup


class ReportItems:
    """`lacking` has the reason for each thing that an item may require and this run lacks."""

    def __init__(self, setup: RunSetup) -> None:
        self._setup, self.lacking = setup, _lacking(setup)
        self.left_out = {
            name: self.lacking[missing[0]]
            for name, item in ITEMS.items()
            if (missing := [n for n in (item.section, *item.requires) if n in self.lacking])
        }
        self.names = [name for name in ITEMS if name not in self.left_out]

    def has(self, *needs: str) -> bool:
        return self.lacking.keys().isdisjoint(needs)

    def batches(self) -> dict[str, list[str]]:
        """The items that one job makes when all are wanted, as starting is most of the work."""
        found: dict[str, list[str]] = {}
        for name in self.names:
            section = ITEMS[name].section
            found.setdefault(section if section in ("lee", "kennedy") else "other", []).append(name)
        return found

    def context(self, name: str) -> dict[str, Any]:
        """What the item's section needs to know, and no more, so that little reruns it."""
        setup, comparison, settings = self._setup, self._setup.comparison, self._setup.settings
        lee: dict[str, Any] = {"features": setup.single_features, "k": setup.k, "ks": setup.ks}
        lee["concept_truth"] = next(iter(setup.outline.truths), "")
        kennedy = {
            "features": setup.single_features,
            "feature": setup.kennedy_feature,
            "neighbors": settings.kennedy.neighbors,
            "queries": settings.kennedy.queries,
            "judged_by": setup.pair_truths,
            "players": _kind_of_players(setup.given.players),
            "no_study": self.lacking.get("players", ""),
        }
        compared = {"auto_k": setup.auto_k, "scores": list(setup.given.scores)}
        auto = {
            "features": setup.features,
            "feature": setup.verdict_feature,
            "ks": setup.ks,
            "methods": {feature: comparison.on_leaderboard(feature) for feature in setup.features},
            "same_rules": comparison.same_rules,
        }
        surveyed = ("features", "ks", "methods", "sweeps", "swept_methods")
        survey = {key: getattr(comparison, key) for key in surveyed}
        by_section: dict[str, dict[str, Any]] = {
            "lee": lee,
            "kennedy": kennedy,
            "auto": compared | auto,
            "survey": compared | survey | {"voters": settings.survey.voters},
            "summary": {**lee, **kennedy, "left_out": self.left_out},
        }
        common = {"collection": setup.name, "truths": setup.truths, "seed": settings.seed}
        return common | by_section[ITEMS[name].section]


def _kind_of_players(files: list[str]) -> str:
    if by_a_model(files):
        return "model"
    return "real" if files else "simulated"


def _lacking(setup: RunSetup) -> dict[str, str]:
    outline, given, lacking = setup.outline, setup.given, {}
    for study in ("lee", "kennedy", "auto", "survey"):
        if study not in setup.studies:
            lacking[study] = f"`{study}` is not among the collection's `studies`."
    if not (outline.truths or outline.has_queries):
        reason = "It needs to know every photo that shows a concept, or that answers a query."
        lacking.setdefault("survey", reason)
    for name, values in setup.settings.sweeps:
        if values == []:
            lacking[f"sweep_{name}"] = f"`sweeps.{name}` is empty."
    if not setup.truths:
        lacking["truth"] = "No tags are judged; give a `judgements` file."
    if not setup.pair_truths:
        lacking["judged_photos"] = "Nothing is judged; give a `judgements` file."
    if not outline.truths:
        lacking["concepts"] = "It needs to know every photo that shows a concept."
    if not outline.has_owners:
        lacking["owners"] = "There are no owners."
    if not outline.model_labelled:
        lacking["judges"] = "Only MIRFLICKR comes with a sample of photos whose tags were judged."
    if "autoencoder" not in setup.features:
        lacking["autoencoder"] = "That feature is not among `features`."
    if not (given.categories or setup.simulated):
        lacking["categories"] = (
            f"It needs categories: fill in a copy of {setup.results}/reliable/rare_tags.csv "
            "and give it as `kennedy.categories`."
        )
    if not outline.has_pixels:
        lacking["pixels"] = "The collection has embeddings but no photos to show."
        lacking["players"] = f"It needs two players, and photos. {lacking['pixels']}"
    elif not (given.players or setup.simulated):
        lacking["players"] = (
            f"It needs two players: send each of them reports/{setup.name}/study.html, and list "
            "the two files they save under `kennedy.players`."
        )
    return lacking
