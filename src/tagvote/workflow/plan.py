"""The plan of a run: its features, values of k, neighbour tables and shards."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tagvote.errors import InputError, require_extra
from tagvote.features.registry import (
    ENCODERS,
    PRETRAINED,
    encoders_of,
    part_with_words,
    require_installed,
    require_known,
)
from tagvote.formats.photo_files import files_fingerprint
from tagvote.methods.registry import AUTO, METHODS, VOTING, K, families, require_method
from tagvote.methods.sizing import default_k, default_sweep
from tagvote.readers.registry import READERS
from tagvote.verdicts.names import Goal
from tagvote.workflow.given_files import GivenFiles
from tagvote.workflow.located_source import existing, locate_source
from tagvote.workflow.settings import resolve

_PAPER_FEATURES = ["scd", "bovw", "scd+bovw"]
_TABLE_NAMES = {
    (False, False): "photos",
    (True, False): "others_photos",
    (False, True): "owners",
    (True, True): "other_owners",
}


@dataclass(frozen=True)
class NeighborTable:
    """The k nearest voters of every photo, or of a sample of that many `queries`."""

    k: int
    exclude_own: bool = False
    one_vote_each: bool = False
    queries: int | None = None


class Plan:
    """Raises InputError for whatever can be found wrong without doing any work."""

    def __init__(self, config: dict[str, Any], command_line: dict[str, Any] | None = None) -> None:
        self.settings = settings = resolve(config, command_line or {})
        self.name = settings.collection
        self.collection = settings.collections[self.name]
        self.studies = self.collection.studies
        self.results, self.reports, self.logs = (
            Path(folder, self.name) for folder in ("results", "reports", "logs")
        )
        self.located = locate_source(settings, self.results)
        self.survey = self.located.survey
        self.simulated = self.collection.reader == "demo"
        self.notices: list[str] = []

        beside = Path(self.located.given) if self.located.given else None
        kennedy = settings.kennedy
        self.judgements = [
            str(existing(f, "judgements file", beside)) for f in self.collection.judgements
        ]
        self.given = GivenFiles(settings, command_line or {}, self.results, beside)
        self.players, self.categories = self.given.players, self.given.categories
        self.notices += self.given.notices
        listed = settings.verdicts.protected
        self.protected = listed and str(existing(listed, "file of protected tags", beside))
        require_method(settings.verdicts.method)
        self.truths = [*self.survey.truths, *["judged"] * bool(self.judgements)]

        self.features = self._features()
        # The papers' tables are about single features; fusions stand in the leaderboard.
        self.single_features = [name for name in self.features if "+" not in name] or self.features
        self.kennedy_feature = self._choose(
            "kennedy.feature", kennedy.feature, self.single_features, ["autoencoder"]
        )
        fusions = [name for name in self.features if "+" in name]
        self.verdict_feature = self._choose(
            "verdicts.feature",
            settings.verdicts.feature,
            self.features,
            [*PRETRAINED, *self.located.embeddings, *fusions],
        )

        photos = self.survey.photos
        given_ks = settings.k_values or self.collection.k_values
        self.ks = sorted({*(given_ks or default_sweep(photos))})
        self.k = min(self.ks, key=lambda k: abs(k - default_k(photos)))
        self.auto_k = settings.verdicts.k or self.k
        # Unless it was set, the model derives k from the photos that turn out to be readable.
        self._model_k = self.auto_k if settings.verdicts.k or given_ks else None
        self.tables: dict[str, NeighborTable] = {}
        rules = settings.owner_rules
        self.lee_table = self._table({"lee"}, self.ks[-1], rules.exclude_own, rules.one_vote_each)
        self.auto_table = self._table({"auto", "review"}, self.auto_k, True, True)
        sample = kennedy.queries if kennedy.queries and kennedy.queries < photos else None
        self.pair_table = self._table({"kennedy", "review"}, kennedy.neighbors, queries=sample)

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
        return {rule: (on or always) and self.survey.has_owners for rule, on in given.items()}

    def model_settings(self, method: str) -> dict[str, Any]:
        return {"method": method, "k": self._model_k, "seed": self.settings.seed}

    @property
    def goal(self) -> dict[str, Any]:
        verdicts = self.settings.verdicts
        return asdict(Goal.of(verdicts.precision, None if verdicts.precision else verdicts.loss))

    @property
    def needs_votes(self) -> bool:
        return self.studies != ["review"] or not part_with_words(self.verdict_feature)

    def about_review(self) -> dict[str, Any]:
        located = self.located
        return {
            "name": Path(located.source.images or located.given or self.name).name,
            "feature": self.verdict_feature,
            "method": self.settings.verdicts.method,
            "seed": self.settings.seed,
            "source": asdict(located.source),
            "has_embeddings": bool(located.embeddings),
        }

    def require_extras(self) -> None:
        require_installed(*self.features)
        if self.approximate:
            require_extra("approximate", "Approximate search")

    def count(self, photos_per_job: int, photos: int | None = None) -> int:
        """The number of shards."""
        return max(1, math.ceil((photos or self.survey.photos) / photos_per_job))

    @property
    def photo_shards(self) -> int:
        return self.count(self.settings.extraction.photos_per_job)

    @property
    def approximate(self) -> bool:
        return self.settings.search.mode == "approximate"

    @property
    def database_shards(self) -> int:
        return 1 if self.approximate else self.count(self.settings.search.photos_per_job)

    def query_shards(self, table: str) -> int:
        per_job = self.settings.search.queries_per_job
        return 1 if self.approximate else self.count(per_job, self.tables[table].queries)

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

    def user_files(self, *paths: str | None) -> dict[str, Any]:
        """Paths as a param, since as inputs any braces in them would be read as wildcards."""
        given = [path for path in paths if path]
        return {"paths": given, "fingerprint": files_fingerprint(given)}

    def input_files(self) -> dict[str, Any]:
        """The user's files, for the provenance. A folder's photos are covered by their digests."""
        source, kennedy = self.located.source, [self.categories, *self.players, self.protected]
        archives = Path(source.path or "").glob("mirflickr25k*.zip") if self.located.given else []
        is_file = READERS[source.reader].lists_photos
        tables = [source.path] if is_file else sorted(map(str, archives))
        own = [*self.located.embeddings.values(), *self.given.scores.values()]
        return self.user_files(*tables, *own, *self.judgements, *kennedy)

    def effective_settings(self) -> dict[str, Any]:
        """What shaped the results, without any path of this machine."""
        unused = (
            {"demo", "mirflickr", *ENCODERS}
            - {*encoders_of(*self.features)}
            - {self.collection.reader}
        )
        local = {"source", "cache", "collections", "extraction"}
        settings = self.settings.model_dump(exclude=unused | local)
        settings["kennedy"] |= {
            "feature": self.kennedy_feature,
            "categories": self.categories and Path(self.categories).name,
            "players": [Path(path).name for path in self.players],
        }
        settings["verdicts"] |= {
            "feature": self.verdict_feature,
            "k": self.auto_k,
            "protected": self.protected and Path(self.protected).name,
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
            names = _PAPER_FEATURES if self.survey.has_pixels else []
        names = [name.lower() if name.lower() in ENCODERS else name for name in names]
        for name in names:
            require_known(name, embeddings)
        if not self.survey.has_pixels and (computed := sorted(encoders_of(*names))):
            raise InputError(
                f"The feature {computed[0]} needs photos, and {self.name} has only embeddings."
            )
        if not names and not embeddings:
            raise InputError(f"The collection {self.name} needs `features` or `embeddings`.")
        return list(dict.fromkeys([*names, *embeddings]))

    @staticmethod
    def _choose(setting: str, given: str | None, options: list[str], preferred: list[str]) -> str:
        if given and given not in options:
            raise InputError(f"`{setting}` must be one of {', '.join(options)}, not {given!r}.")
        return given or next(name for name in [*preferred, *options] if name in options)

    def _table(
        self,
        studies: set[str],
        k: int,
        exclude_own: bool = False,
        one_vote_each: bool = False,
        queries: int | None = None,
    ) -> str:
        """Register a use of a neighbour table. Uses under the same rules share the deepest."""
        rules = (exclude_own and self.survey.has_owners, one_vote_each and self.survey.has_owners)
        name = "sample" if queries else _TABLE_NAMES[rules]
        if studies.intersection(self.studies):
            others = max(self.survey.photos - 1, 1)
            if k > others:
                self.notices.append(
                    f"k={k} is lowered to the {others} other photos. "
                    "When all vote, votes equal the prior, so neighbour voting scores zero."
                )
            depth = max(min(k, others), self.tables.get(name, NeighborTable(0)).k)
            self.tables[name] = NeighborTable(depth, *rules, queries)
        return name


def _k_to(family: str) -> K:
    return METHODS[families()[family][0]].k
