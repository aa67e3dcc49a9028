"""Which methods meet on which leaderboard, on what feature and with what voters."""

from pathlib import Path
from typing import Any

from tagvote.errors import InputError
from tagvote.features.registry import ENCODERS
from tagvote.methods.registry import AUTO, METHODS, VOTING, families, require_method
from tagvote.workflow.plan import Plan

_REFERENCES = ("visual", AUTO)  # what the paired differences are taken from
_YARDSTICKS = ("random", "frequency", "user_tags")


class Comparison:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        survey, sweeps = plan.settings.survey, plan.settings.sweeps
        self.features = list(dict.fromkeys(survey.features or [plan.verdict_feature]))
        if unknown := [name for name in self.features if name not in plan.features]:
            raise InputError(
                f"`survey.features` must be among {', '.join(plan.features)}, not {unknown[0]!r}."
            )
        for name in [*(survey.methods or ()), *sweeps.methods]:
            require_method(name)
        if taken := plan.given.scores.keys() & {*METHODS, *_YARDSTICKS}:
            raise InputError(f"Name the scores other than {min(taken)}, which is built in.")
        self.swept_methods = list(dict.fromkeys(sweeps.methods))
        wanted = {*(survey.methods or METHODS), *_REFERENCES, *self.swept_methods}
        self.methods = [name for name in METHODS if name in wanted]
        self.ks = sorted({*(sweeps.k or plan.ks)})
        self.sweeps = {
            "voters": sorted({*sweeps.voters}),
            "seed": sorted({*sweeps.seeds}),
            "noise": sorted({*sweeps.noise}),
        }
        self.same_rules = plan.rules_of(VOTING) == plan.rules_of(AUTO)
        self._voters = survey.voters and Path("results", survey.voters)
        if survey.voters and "survey" in plan.studies:
            self._check_voters(survey.voters)

    def on_leaderboard(self, feature: str) -> list[str]:
        """Of the collection's own tags. Slow methods would have to train once more for it."""
        if "lee" not in self._plan.studies:
            return [AUTO]
        quick = [name for name in self.methods if not METHODS[name].slow]
        return [
            name
            for name, method in METHODS.items()
            if method.swept or (name in quick and feature in self.features)
        ]

    def to_compare(self, feature: str) -> list[str]:
        """Without those that Lee's experiments have already measured under the same rules."""
        done = families()[VOTING] * self.same_rules
        return [name for name in self.on_leaderboard(feature) if name not in done]

    def voters(self) -> list[Path]:
        """The files of the collection that votes, if it is another."""
        names = ("photos.parquet", "tags.parquet", "skipped.parquet", "about.json")
        return [self._voters / "collection" / name for name in names] if self._voters else []

    def vectors(self, feature: str) -> list[Path]:
        folders = [self._plan.results, *filter(None, [self._voters])]
        return [Path(folder, f"features/{feature}.npy") for folder in folders]

    def protocol(self) -> dict[str, Any]:
        return self._plan.settings.survey.model_dump(include={"test_share", "test_photos"})

    def leaderboard_context(self) -> dict[str, Any]:
        return {
            "methods": {feature: self.on_leaderboard(feature) for feature in self._plan.features},
            "same_rules": self.same_rules,
            "scores": list(self._plan.given.scores),
        }

    def survey_context(self) -> dict[str, Any]:
        return {
            "features": self.features,
            "methods": self.methods,
            "ks": self.ks,
            "sweeps": self.sweeps,
            "swept_methods": self.swept_methods,
            "voters": self._plan.settings.survey.voters,
            "scores": list(self._plan.given.scores),
        }

    def _check_voters(self, name: str) -> None:
        if name == self._plan.name:
            raise InputError("`survey.voters` must be another collection. Leave it out to split.")
        for feature in self.features:
            if "+" in feature or (feature in ENCODERS and ENCODERS[feature].learns):
                raise InputError(
                    f"{feature} adapts to each collection, so the voters' vectors would not match. "
                    "Set `survey.features` to scd, a pretrained network or your embeddings."
                )
            if not self.vectors(feature)[-1].exists():
                raise InputError(
                    f"The voters have no {feature} yet. First make the target `features` in this "
                    f"folder, with --config collection={name} and that feature."
                )
