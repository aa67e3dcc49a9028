"""The files of a run: which ones exist for its collection, and which each report item reads."""

from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

from tagvote.evaluation.names import QUERIES, QUERY_TAGS
from tagvote.papers.catalogue import ITEMS
from tagvote.workflow.comparison import Comparison
from tagvote.workflow.plan import Plan

Files = list[Path]
_PLAYED = ("study_tags", "study_estimates")
_SUFFIXES = {"figure": ("png", "pdf"), "table": ("csv", "md", "tex")}


class RunFiles:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.comparison = Comparison(plan)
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

    def shown(self, name: str) -> Path:
        """An item's cells and remarks, as the report takes them."""
        return self._plan.results / f"{ITEMS[name].kind}s/{name}.json"

    def batches(self) -> dict[str, list[str]]:
        """The items that one job makes when all are wanted, as starting is most of the work."""
        found: dict[str, list[str]] = {}
        for name in self.items:
            section = ITEMS[name].section
            found.setdefault(section if section in ("lee", "kennedy") else "other", []).append(name)
        return found

    def task(self, name: str) -> dict[str, Any]:
        """All that a job needs to make an item."""
        return {
            "name": name,
            "item": asdict(ITEMS[name]),
            "context": self.context(name),
            "inputs": {key: list(map(str, paths)) for key, paths in self.inputs(name).items()},
            "outputs": list(map(str, [*self.outputs(name), self.shown(name)])),
        }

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
        if "leaderboard_estimates" in ITEMS[name].inputs:
            context |= self.comparison.leaderboard_context()
        if section == "survey":
            context |= self.comparison.survey_context() | {"auto_k": plan.auto_k}
        if section in ("kennedy", "summary"):
            context |= {
                "feature": plan.kennedy_feature,
                "neighbors": kennedy.neighbors,
                "judged_by": self.pair_truths,
                "queries": kennedy.queries,
                "seed": plan.settings.seed,
                "no_study": self.lacks.get("players", ""),
            }
        if section == "summary":
            context["left_out"] = self.left_out
        if any(self.item_inputs[key] for key in _PLAYED if key in ITEMS[name].inputs):
            context["players"] = "real" if plan.players else "simulated"
        if "categories" in ITEMS[name].inputs:
            context["categories"] = plan.user_files(plan.categories)
        return context

    @property
    def pair_truths(self) -> list[str]:
        return [QUERIES, QUERY_TAGS] * self._plan.survey.has_queries + self._plan.truths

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
                for study in ("lee", "kennedy", "auto", "survey")
            },
            "pixels": (survey.has_pixels, no_pixels),
            "truth": (plan.truths, "No tags are judged; give a `judgements` file."),
            "judged_photos": (self.pair_truths, "Nothing is judged; give a `judgements` file."),
            "concepts": (survey.truths, "It needs to know every photo that shows a concept."),
            "exam": (
                survey.truths or survey.has_queries,
                "It needs to know every photo that shows a concept, or that answers a query.",
            ),
            **{
                f"sweep_{name}": (values != [], f"`sweeps.{name}` is empty.")
                for name, values in plan.settings.sweeps.model_dump(exclude={"methods"}).items()
            },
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

        lee, judged = "lee" in plan.studies, bool(plan.truths)
        examined = not {"survey", "exam"} & self.lacks.keys()
        surveyed = self.comparison.features * examined
        own = bool(plan.given.scores)

        def of_voting(kind: str, features: list[str]) -> Files:
            return each(f"estimates/voting_{kind}/{{}}.parquet", features * lee)

        compared = [
            *of_voting("scores", every * judged),
            *of_voting("recommendations", every),
            *each("estimates/compared/{}.parquet", every * auto),
            *[results / "estimates/own_scores.parquet"] * own,
        ]
        swept = examined and any(self.comparison.sweeps.values())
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
            "voting_estimates": of_voting("scores", single * judged),
            "voting_recommendation_estimates": of_voting("recommendations", single),
            "leaderboard_estimates": compared,
            "reliable_estimates": each("estimates/reliable/{}.parquet", single) if kennedy else [],
            "lee_control_estimates": [results / "estimates/lee_controls.parquet"] * lee,
            "kennedy_control_estimates": [results / "estimates/kennedy_controls.parquet"] * kennedy,
            "survey_estimates": each("estimates/survey/{}.parquet", surveyed)
            + [results / "estimates/own_scores.parquet"] * (own and examined),
            "sweep_estimates": [results / "estimates/sweeps.parquet"] * swept,
            "study_estimates": [results / "estimates/study.parquet"] if played else [],
            "autoencoder_estimates": [results / "estimates/autoencoder.parquet"] if trained else [],
            "verdict_estimates": [results / "estimates/verdicts.parquet"] if checked else [],
        }

        every_kind = (files for name, files in inputs.items() if name.endswith("_estimates"))
        return inputs | {"all_estimates": list(dict.fromkeys(chain(*every_kind)))}
