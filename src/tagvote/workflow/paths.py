"""The files of a run: which ones exist for its collection, and which each report item reads."""

from pathlib import Path
from typing import Any

from tagvote.workflow.items import ITEMS
from tagvote.workflow.plan import Plan

Files = list[Path]
_SUFFIXES = {"figure": ("png", "pdf"), "table": ("csv", "md", "tex")}


class Paths:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        results = plan.results
        tables = ("photos", "tags", "skipped")
        self.listing = self._folder("listing", *tables, extra="about.json")
        self.collection = self._folder("collection", *tables, extra="about.json")
        self.truth = self._folder("truth", "judged", "marks", "concepts", "queries")
        self.categories = [results / "source/categories.csv"] * (
            plan.simulated and not plan.categories
        )
        self.players = [results / f"study/simulated_player{number}.csv" for number in (1, 2)]
        self.players *= plan.simulated and not plan.players
        self.lacks = self._lacks()
        self.left_out = {
            name: self.lacks[missing[0]]
            for name, item in ITEMS.items()
            if (missing := [need for need in item.requires if need in self.lacks])
        }
        self.items = [name for name in ITEMS if name not in self.left_out]
        self.item_inputs = self._item_inputs()

    def neighbors(self, feature: str, table: str) -> Files:
        folder = self._plan.results / "neighbors" / feature / table
        return [folder / f"{shard}.npy" for shard in range(self._plan.query_shards(table))]

    def outputs(self, name: str) -> Files:
        kind = ITEMS[name].kind
        return [self._plan.reports / f"{kind}s/{name}.{suffix}" for suffix in _SUFFIXES[kind]]

    def inputs(self, name: str) -> dict[str, Files]:
        return {"about": self.collection[-1:]} | {
            k: self.item_inputs[k] for k in ITEMS[name].inputs
        }

    def context(self, name: str) -> dict[str, Any]:
        """What an item needs to know of the plan, and no more, so that little reruns it."""
        plan, section = self._plan, ITEMS[name].section
        kennedy = plan.settings.kennedy
        context: dict[str, Any] = {"collection": plan.name, "truths": plan.truths}
        context["features"] = plan.features if section == "auto" else plan.single_features
        if section != "kennedy":
            context |= {"k": plan.k, "ks": plan.ks, "seed": plan.settings.seed}
        if section == "auto":
            context |= {"auto_k": plan.auto_k, "feature": plan.verdict_feature}
        if section in ("kennedy", "summary"):
            context |= {
                "feature": plan.kennedy_feature,
                "neighbors": kennedy.neighbors,
                "judged_by": self.pair_truths,
                "queries": kennedy.queries,
                "seed": plan.settings.seed,
                "no_study": self.lacks.get("players", ""),
            }
        if "categories" in ITEMS[name].inputs:
            context["categories"] = plan.user_files(plan.categories)
        return context

    @property
    def pair_truths(self) -> list[str]:
        return ["queries"] * self._plan.survey.has_queries + self._plan.truths

    def when(self, needs: str, files: Files) -> Files:
        return [] if self.lacks.keys() & needs.split() else files

    def _folder(self, name: str, *tables: str, extra: str | None = None) -> Files:
        names = [*(f"{table}.parquet" for table in tables), *filter(None, [extra])]
        return [self._plan.results / name / file for file in names]

    def _lacks(self) -> dict[str, str]:
        """Why each thing that an item may require is missing."""
        plan, survey = self._plan, self._plan.survey
        no_pixels = "The collection has embeddings but no photos to show."
        players = (
            f"It needs two players: send each of them {plan.reports}/study.html, and list the two "
            "files they save under `kennedy.players`."
        )
        present = {
            **{
                study: (
                    study in plan.studies,
                    f"`{study}` is not among the collection's `studies`.",
                )
                for study in ("lee", "kennedy", "auto")
            },
            "pixels": (survey.has_pixels, no_pixels),
            "truth": (plan.truths, "No tags are judged; give a `judgements` file."),
            "judged_photos": (self.pair_truths, "Nothing is judged; give a `judgements` file."),
            "concepts": (survey.truths, "It needs to know every photo that shows a concept."),
            "autoencoder": (
                "autoencoder" in plan.features,
                "That feature is not among `features`.",
            ),
            "categories": (
                plan.categories or self.categories,
                f"It needs categories: fill in a copy of {plan.results}/reliable/rare_tags.csv "
                "and give it as `kennedy.categories`.",
            ),
            "players": (
                survey.has_pixels and (plan.players or self.players),
                players if survey.has_pixels else f"It needs two players, and photos. {no_pixels}",
            ),
        }
        return {name: reason for name, (found, reason) in present.items() if not found}

    def _item_inputs(self) -> dict[str, Files]:
        plan, results = self._plan, self._plan.results
        single, every = plan.single_features, plan.features
        fusions = [name for name in every if name not in single]

        def each(pattern: str, features: list[str], needs: str = "") -> Files:
            return self.when(needs, [results / pattern.format(name) for name in features])

        def estimates(name: str, features: list[str], needs: str) -> Files:
            return each(f"estimates/{name}/{{}}.parquet", features, needs)

        inputs = {
            "collection": self.collection,
            "truth": self.truth,
            "categories": self.categories,
            "vectors": each("features/{}.npy", single[:1]),
            "recommendations": each("recommendations/voting/{}.parquet", single[:1]),
            "curves": each("theory/{}.parquet", single),
            "pairs": each("reliable/{}.parquet", [plan.kennedy_feature]),
            "all_pairs": each("reliable/{}.parquet", single),
            "study_tags": self.when("kennedy players", [results / "study/tags.parquet"]),
            "choices": each("auto/{}/choices.json", every),
            "verdicts": [
                results / "verdicts/verdicts.parquet",
                results / "verdicts/thresholds.json",
            ],
            "voting_estimates": estimates("voting_scores", single, "lee truth"),
            "fusion_estimates": estimates("voting_scores", fusions, "lee truth")
            + estimates("voting_recommendations", fusions, "lee"),
            "auto_estimates": estimates("auto_scores", every, "auto truth"),
            "voting_recommendation_estimates": estimates("voting_recommendations", single, "lee"),
            "auto_recommendation_estimates": estimates("auto_recommendations", every, "auto"),
            "reliable_estimates": estimates("reliable", single, "kennedy"),
            "study_estimates": each("estimates/{}.parquet", ["study"], "kennedy players"),
            "autoencoder_estimates": each(
                "estimates/{}.parquet", ["autoencoder"], "kennedy autoencoder"
            ),
            "verdict_estimates": each("estimates/{}.parquet", ["verdicts"], "auto concepts"),
        }

        def joined(*names: str) -> Files:
            return [file for name in names for file in inputs[f"{name}_estimates"]]

        lee = ("voting", "voting_recommendation")
        leaderboard = (*lee, "fusion", "auto", "auto_recommendation")
        return inputs | {
            "leaderboard_estimates": joined(*leaderboard),
            "claim_estimates": joined(*lee, "reliable", "study"),
            "all_estimates": joined(*leaderboard, "reliable", "study", "autoencoder", "verdict"),
        }
