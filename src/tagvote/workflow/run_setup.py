"""What the settings come to for one collection: features, values of k, shards and methods."""

import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from tagvote.collection.source import MODEL_LABELLED
from tagvote.errors import InputError, require_extra
from tagvote.evaluation.names import QUERIES, QUERY_TAGS, RIVALS, YARDSTICKS
from tagvote.features.registry import (
    ENCODERS,
    LOOKER,
    PRETRAINED,
    encoders_of,
    part_with_words,
    require_installed,
    require_known,
)
from tagvote.methods.k_values import default_k, default_sweep
from tagvote.methods.registry import AUTO, METHODS, VOTING, K, families, require_method
from tagvote.readers.registry import READERS
from tagvote.verdicts.names import Goal
from tagvote.workflow.settings import resolve
from tagvote.workflow.sources import GivenFiles, locate_source

_PAPER_FEATURES = ["scd", "bovw", "scd+bovw"]
_TABLE_NAMES = {
    (False, False): "photos",
    (True, False): "others_photos",
    (False, True): "owners",
    (True, True): "other_owners",
}


@dataclass(frozen=True, order=True)
class NeighborTable:
    """The k nearest voters of every photo, or of a sample of that many `queries`."""

    k: int
    exclude_own: bool = False
    one_vote_each: bool = False
    queries: int | None = None


class RunSetup:
    """Raises InputError for whatever can be found wrong without doing any work."""

    def __init__(self, config: dict[str, Any], command_line: dict[str, Any] | None = None) -> None:
        self.settings = settings = resolve(config, command_line or {})
        self.name = settings.collection
        self.collection = settings.collections[self.name]
        self.studies = self.collection.studies
        self.results = Path("results", self.name)
        self.located = locate_source(settings, self.results)
        self.reduces = settings.mirflickr.reduce and self.collection.reader == "mirflickr"
        survey = self.located.survey
        self.outline = replace(survey, has_owners=False) if self.reduces else survey
        self.simulated = self.collection.reader == "demo"

        self.given = GivenFiles(settings, command_line or {}, self.results, self.located.given)
        self.notices = list(self.given.notices)
        self.truths = [*self.outline.truths, *["judged"] * bool(self.given.judgements)]
        self.pair_truths = [QUERIES, QUERY_TAGS] * self.outline.has_queries + self.truths
        # Its words are on too few photos each to be Kennedy's queries.
        self.truths += [MODEL_LABELLED] * self.outline.model_labelled
        kennedy, verdicts, search = settings.kennedy, settings.verdicts, settings.search
        require_method(verdicts.method)
        loss = None if verdicts.precision else verdicts.loss
        self.goal = asdict(Goal.of(verdicts.precision, loss))

        self.features = self._features()
        # The papers' tables are about single features; fusions stand in the leaderboard.
        self.single_features = [name for name in self.features if "+" not in name] or self.features
        single = self.single_features
        self.kennedy_feature = _choose("kennedy", kennedy.feature, single, ["autoencoder"])
        fusions = [name for name in self.features if "+" in name]
        preferred = [*PRETRAINED, *self.located.embeddings, *fusions]
        self.verdict_feature = _choose("verdicts", verdicts.feature, self.features, preferred)
        usual = any(e.second_look for e in encoders_of(self.verdict_feature).values())
        wanted = usual if verdicts.second_look is None else verdicts.second_look > 0
        self.looks_again = wanted and self.outline.has_pixels
        if wanted and not self.looks_again:
            self.notices.append("No tag gets a second look, as there are no photos to look at.")
        self.needs_votes = self.studies != ["review"] or not part_with_words(self.verdict_feature)

        photos, self.approximate = self.outline.photos, search.mode == "approximate"
        self.photo_shards = _shards(photos, settings.extraction.photos_per_job)
        self.database_shards = 1 if self.approximate else _shards(photos, search.photos_per_job)

        given_ks = settings.k_values or self.collection.k_values
        self.ks = sorted({*(given_ks or default_sweep(photos))})
        self.k = min(self.ks, key=lambda k: abs(k - default_k(photos)))
        self.auto_k = verdicts.k or self.k
        # Unless it was set, the model derives k from the photos that turn out to be readable.
        self._model_k = self.auto_k if verdicts.k or given_ks else None
        self._uses: dict[str, list[tuple[bool, NeighborTable]]] = {}
        rules = settings.owner_rules
        self.lee_table = self._table({"lee"}, self.ks[-1], rules.exclude_own, rules.one_vote_each)
        self.auto_table = self._table({"auto", "review"}, self.auto_k, True, True)
        sample = kennedy.queries if kennedy.queries and kennedy.queries < photos else None
        self.pair_table = self._table({"kennedy", "review"}, kennedy.neighbors, queries=sample)
        self.comparison = Comparison(self)

    @property
    def tables(self) -> dict[str, NeighborTable]:
        """Uses under the same rules share the deepest table that one of the `studies` needs."""
        return {name: max(uses)[1] for name, uses in self._uses.items()}

    @property
    def searches(self) -> list[tuple[str, str]]:
        """Each feature and table that the report rests on."""
        uses = [(self.lee_table, self.features, "lee"), (self.auto_table, self.features, "auto")]
        uses.append((self.pair_table, self.single_features, "kennedy"))
        return sorted({(f, t) for t, features, of in uses if of in self.studies for f in features})

    @property
    def families(self) -> list[str]:
        """Of methods to score. Beyond Lee's and auto, they are for the leaderboard."""
        needed = {VOTING: {"lee"}, AUTO: {"auto"}}
        return [f for f in families() if needed.get(f, {"lee", "auto"}).issubset(self.studies)]

    def ks_of(self, family: str) -> list[int]:
        return {K.GIVEN: self.ks, K.CHOSEN: [self.auto_k], K.UNUSED: [0]}[_k_to(family)]

    def table_of(self, family: str) -> str:
        return self.lee_table if _k_to(family) is K.GIVEN else self.auto_table

    def rules_of(self, family: str) -> dict[str, bool]:
        given = self.settings.owner_rules.model_dump()
        always = _k_to(family) is not K.GIVEN
        return {rule: (on or always) and self.outline.has_owners for rule, on in given.items()}

    def model_settings(self, method: str) -> dict[str, Any]:
        return {"method": method, "k": self._model_k, "seed": self.settings.seed}

    def about_review(self) -> dict[str, Any]:
        located = self.located
        return {
            "name": Path(located.source.images or located.given or self.name).name,
            "feature": self.verdict_feature,
            "method": self.settings.verdicts.method,
            "seed": self.settings.seed,
            "source": asdict(located.source),
        }

    def require_extras(self) -> None:
        require_installed(*self.features)
        if self.looks_again:
            require_extra("deep", "The second look")
        if self.approximate:
            require_extra("approximate", "Approximate search")

    def query_shards(self, table: str) -> int:
        queries = self.tables[table].queries or self.outline.photos
        return 1 if self.approximate else _shards(queries, self.settings.search.queries_per_job)

    def feature_settings(self, feature: str) -> dict[str, Any]:
        """What shapes a feature's vectors, apart from its model."""
        section = getattr(self.settings, feature, None)
        if section is None:
            return dict(ENCODERS[feature].settings)
        return section.model_dump(exclude={"model", "revision"})

    def network(self, feature: str) -> tuple[str, str]:
        """A pretrained network's name or folder, and its revision."""
        section, usual = getattr(self.settings, feature, None), ENCODERS[feature].pretrained
        assert usual
        return (section.model, section.revision) if section else (usual.name, usual.revision)

    def input_files(self) -> list[str | None]:
        """The user's files, for the provenance. A folder's photos are covered by their digests."""
        source, given = self.located.source, self.given
        archives = Path(source.path or "").glob("mirflickr25k*.zip") if self.located.given else []
        is_file = READERS[source.reader].lists_photos
        tables = [source.path] if is_file else sorted(map(str, archives))
        own = [*self.located.embeddings.values(), *given.scores.values()]
        return [*tables, *own, *given.judgements, given.categories, *given.players, given.protected]

    def effective_settings(self) -> dict[str, Any]:
        """What shaped the results, without any path of this machine."""
        used = {*encoders_of(*self.features), self.collection.reader, *[LOOKER] * self.looks_again}
        unused = {"demo", "mirflickr", LOOKER, *ENCODERS} - used
        local = {"source", "cache", "collections", "extraction"}
        settings = self.settings.model_dump(exclude=unused | local)
        settings["kennedy"] |= {
            "feature": self.kennedy_feature,
            "categories": self.given.categories and Path(self.given.categories).name,
            "players": [Path(path).name for path in self.given.players],
        }
        settings["verdicts"] |= {
            "feature": self.verdict_feature,
            "k": self.auto_k,
            "protected": self.given.protected and Path(self.given.protected).name,
        }
        settings["scores"] = {name: Path(path).name for name, path in self.given.scores.items()}
        chosen = self.collection.model_dump(include={"reader", "owner", "columns", "studies"})
        return settings | chosen | {"features": self.features, "k_values": self.ks}

    def _features(self) -> list[str]:
        embeddings = self.located.embeddings
        if taken := ENCODERS.keys() & embeddings:
            raise InputError(f"Name the embeddings other than {taken.pop()}, which is built in.")
        names = self.settings.features or self.collection.features
        if names is None:
            names = _PAPER_FEATURES if self.outline.has_pixels else []
        names = [name.lower() if name.lower() in ENCODERS else name for name in names]
        for name in names:
            require_known(name, embeddings)
        if not self.outline.has_pixels and (computed := sorted(encoders_of(*names))):
            raise InputError(
                f"The feature {computed[0]} needs photos, and {self.name} has only embeddings."
            )
        if not names and not embeddings:
            raise InputError(f"The collection {self.name} needs `features` or `embeddings`.")
        return list(dict.fromkeys([*names, *embeddings]))

    def _table(
        self,
        studies: set[str],
        k: int,
        exclude_own: bool = False,
        one_vote_each: bool = False,
        queries: int | None = None,
    ) -> str:
        """Register a use of a neighbour table, and give its name."""
        owners, others = self.outline.has_owners, max(self.outline.photos - 1, 1)
        rules = (exclude_own and owners, one_vote_each and owners)
        name, wanted = "sample" if queries else _TABLE_NAMES[rules], bool(studies & {*self.studies})
        if wanted and k > others:
            self.notices.append(
                f"k={k} is lowered to the {others} other photos. "
                "When all vote, votes equal the prior, so neighbour voting scores zero."
            )
        table = NeighborTable(min(k, others), *rules, queries)
        self._uses.setdefault(name, []).append((wanted, table))
        return name


def _choose(section: str, given: str | None, options: list[str], preferred: list[str]) -> str:
    if given and given not in options:
        raise InputError(f"`{section}.feature` must be one of {', '.join(options)}, not {given!r}.")
    return given or next(name for name in [*preferred, *options] if name in options)


def _shards(photos: int, per_job: int) -> int:
    return max(1, math.ceil(photos / per_job))


def _k_to(family: str) -> K:
    return METHODS[families()[family][0]].k


class Comparison:
    """Which methods meet on which leaderboard, on what feature and with what voters."""

    def __init__(self, setup: RunSetup) -> None:
        self._setup = setup
        survey, sweeps = setup.settings.survey, setup.settings.sweeps
        self.features = list(dict.fromkeys(survey.features or [setup.verdict_feature]))
        if unknown := [name for name in self.features if name not in setup.features]:
            raise InputError(
                f"`survey.features` must be among {', '.join(setup.features)}, not {unknown[0]!r}."
            )
        for name in [*(survey.methods or ()), *sweeps.methods]:
            require_method(name)
        if taken := setup.given.scores.keys() & {*METHODS, *YARDSTICKS}:
            raise InputError(f"Name the scores other than {min(taken)}, which is built in.")
        self.swept_methods = list(dict.fromkeys(sweeps.methods))
        wanted = {*(survey.methods or METHODS), *RIVALS, *self.swept_methods}
        self.methods = [name for name in METHODS if name in wanted]
        self.ks = sorted({*(sweeps.k or setup.ks)})
        varied = {"voters": "voters", "seed": "seeds", "noise": "noise"}  # and its setting
        self.sweeps = {name: sorted({*getattr(sweeps, key)}) for name, key in varied.items()}
        self.same_rules = setup.rules_of(VOTING) == setup.rules_of(AUTO)
        self.voters = setup.results.with_name(survey.voters) if survey.voters else None
        if self.voters and "survey" in setup.studies:
            self._check_voters(self.voters)

    def on_leaderboard(self, feature: str) -> list[str]:
        """Of the collection's own tags. Slow methods would have to train once more for it."""
        if "lee" not in self._setup.studies:
            return [AUTO]
        quick = [n for n in self.methods if not METHODS[n].slow and feature in self.features]
        return [name for name, method in METHODS.items() if method.swept or name in quick]

    def to_compare(self, feature: str) -> list[str]:
        """Without those that Lee's experiments have already measured under the same rules."""
        done = families()[VOTING] * self.same_rules
        return [name for name in self.on_leaderboard(feature) if name not in done]

    def _check_voters(self, voters: Path) -> None:
        if voters == self._setup.results:
            raise InputError("`survey.voters` must be another collection. Leave it out to split.")
        for feature in self.features:
            if "+" in feature or (feature in ENCODERS and ENCODERS[feature].learns):
                raise InputError(
                    f"{feature} adapts to each collection, so the voters' vectors would not match. "
                    "Set `survey.features` to scd, a pretrained network or your embeddings."
                )
            if not (voters / f"features/{feature}.npy").exists():
                raise InputError(
                    f"The voters have no {feature} yet. First make the target `features` in this "
                    f"folder, with --config collection={voters.name} and that feature."
                )
