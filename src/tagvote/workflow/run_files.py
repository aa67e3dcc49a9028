"""The files of a run: which ones exist for its collection, and which each report item reads."""

from pathlib import Path
from typing import Any

from tagvote.methods.registry import VOTING
from tagvote.papers.catalogue import ITEMS
from tagvote.workflow.plan import Plan

Files = list[Path]
_SUFFIXES = {"figure": ("png", "pdf"), "table": ("csv", "md", "tex")}


class RunFiles:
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

        kennedy, auto = "kennedy" in plan.studies, "auto" in plan.studies
        played = kennedy and "players" not in self.lacks

        def each(pattern: str, features: list[str]) -> Files:
            return [results / pattern.format(name) for name in features]

        def scores(family: str, features: list[str]) -> Files:
            judged = family in plan.families and plan.truths
            return each(f"estimates/{family}_scores/{{}}.parquet", features if judged else [])

        def recommendations(family: str, features: list[str]) -> Files:
            pattern = f"estimates/{family}_recommendations/{{}}.parquet"
            return each(pattern, features if family in plan.families else [])

        compared = [
            file
            for family in plan.families
            for file in (*scores(family, every), *recommendations(family, every))
        ]
        trained = kennedy and "autoencoder" not in self.lacks
        checked = auto and "concepts" not in self.lacks
        inputs = {
            "collection": self.collection,
            "truth": self.truth,
            "categories": self.categories,
            "vectors": each("features/{}.npy", single[:1]),
            "recommendations": each("recommendations/voting/{}.parquet", single[:1]),
            "curves": each("theory/{}.parquet", single),
            "pairs": each("reliable/{}.parquet", [plan.kennedy_feature]),
            "all_pairs": each("reliable/{}.parquet", single),
            "study_tags": [results / "study/tags.parquet"] if played else [],
            "choices": each("auto/{}/choices.json", every),
            "verdicts": [
                results / "verdicts/verdicts.parquet",
                results / "verdicts/thresholds.json",
            ],
            "voting_estimates": scores(VOTING, single),
            "voting_recommendation_estimates": recommendations(VOTING, single),
            "leaderboard_estimates": compared,
            "reliable_estimates": each("estimates/reliable/{}.parquet", single) if kennedy else [],
            "study_estimates": [results / "estimates/study.parquet"] if played else [],
            "autoencoder_estimates": [results / "estimates/autoencoder.parquet"] if trained else [],
            "verdict_estimates": [results / "estimates/verdicts.parquet"] if checked else [],
        }

        def joined(*names: str) -> Files:
            return [file for name in names for file in inputs[f"{name}_estimates"]]

        return inputs | {
            "claim_estimates": joined("voting", "voting_recommendation", "reliable", "study"),
            "all_estimates": joined("leaderboard", "reliable", "study", "autoencoder", "verdict"),
        }
