"""The schema of config.yaml. The defaults stand in that file, except for a collection's keys."""

import difflib
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from tagvote.errors import InputError
from tagvote.readers.registry import READERS
from tagvote.verdicts.names import LEAST_PRECISION, MOST_LOSS


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return value


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return [value] if isinstance(value, int | float) else value


Count = Annotated[int, BeforeValidator(_not_a_switch), Field(gt=0)]
Share = Annotated[float, Field(gt=0, lt=1)]
Counts = Annotated[list[Count], BeforeValidator(_as_list), Field(min_length=1)]
Names = Annotated[list[str], BeforeValidator(_as_list)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class _Demo(_Section):
    photos: Annotated[Count, Field(ge=100, le=50_000)]
    noise: Annotated[float, Field(ge=0, le=50)]


class _Mirflickr(_Section):
    url: Annotated[str, Field(pattern=r"^https?://")]
    reduce: bool


class _Scd(_Section):
    max_side: Count | None


class _Bovw(_Section):
    words: Annotated[Count, Field(le=10_000)]
    step: Count
    max_side: Annotated[Count, Field(ge=16)]


class _Autoencoder(_Section):
    epochs: Count
    max_photos: Annotated[Count, Field(ge=20)]


class _Pretrained(_Section):
    model: str
    revision: str


class _Dinov2(_Pretrained):
    side: Annotated[Count, Field(multiple_of=14)]


class _Extraction(_Section):
    photos_per_job: Count


class _Search(_Section):
    mode: Literal["exact", "approximate"]
    recall: Share
    memory_mb: Count
    queries_per_job: Count
    photos_per_job: Count


class _OwnerRules(_Section):
    exclude_own: bool
    one_vote_each: bool


class _Lee(_Section):
    prior: Literal["expected", "sampled"]
    test_photos: Count


class _Kennedy(_Section):
    neighbors: Count
    queries: Count | None
    max_distance: Annotated[float, Field(ge=0)] | None
    rare_share: Share
    rare_count: Count | None
    shuffles: Count
    feature: str | None
    categories: str | None
    study_pairs: Count
    players: Names


class _Verdicts(_Section):
    precision: Annotated[float, Field(ge=LEAST_PRECISION, lt=1)] | None
    loss: Annotated[float, Field(gt=0, le=MOST_LOSS)] | None
    protected: str | None
    feature: str | None
    method: str
    k: Count | None
    second_look: Annotated[int, BeforeValidator(_not_a_switch), Field(ge=0)] | None


class _Survey(_Section):
    features: Annotated[Names, Field(min_length=1)] | None
    methods: Annotated[Names, Field(min_length=1)] | None
    voters: Name | None
    test_share: Share
    test_photos: Count


class _Sweeps(_Section):
    methods: Annotated[Names, Field(min_length=1)]
    k: Annotated[list[Count], BeforeValidator(_as_list)] | None
    voters: Annotated[list[Annotated[float, Field(gt=0, le=1)]], BeforeValidator(_as_list)]
    seeds: Annotated[list[Annotated[int, Field(ge=0)]], BeforeValidator(_as_list)]
    noise: Annotated[list[Annotated[float, Field(ge=0, le=1)]], BeforeValidator(_as_list)]


class CollectionSettings(_Section):
    reader: Literal[*READERS]  # type: ignore[valid-type]
    source: str | None = None
    images: str | None = None
    embeddings: dict[Name, str] = Field(default_factory=dict)
    owner: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    tag_separator: str | None = None
    ignore: str | None = None
    review_folder: str | None = None
    judgements: Names = Field(default_factory=list)
    features: Names | None = None
    k_values: Counts | None = None
    studies: Annotated[
        list[Literal["lee", "kennedy", "auto", "survey", "review"]], BeforeValidator(_as_list)
    ] = ["lee", "kennedy", "auto", "survey"]


class Settings(_Section):
    collection: Name
    source: str | None
    features: Names | None
    k_values: Counts | None
    seed: Annotated[int, Field(ge=0)]
    bootstrap: Annotated[Count, Field(ge=20)]
    cache: str | None
    collections: dict[Name, CollectionSettings]
    demo: _Demo
    mirflickr: _Mirflickr
    scd: _Scd
    bovw: _Bovw
    autoencoder: _Autoencoder
    dinov2: _Dinov2
    siglip2: _Pretrained
    smolvlm: _Pretrained
    extraction: _Extraction
    search: _Search
    owner_rules: _OwnerRules
    lee: _Lee
    kennedy: _Kennedy
    verdicts: _Verdicts
    survey: _Survey
    scores: dict[Name, str]
    sweeps: _Sweeps


def json_schema() -> dict[str, Any]:
    """For editors. A file need give only what it changes, also in a collection's own sections."""
    schema = Settings.model_json_schema()
    for part in (schema, *schema["$defs"].values()):
        del part["required"]
    sections = {name: of for name, of in schema["properties"].items() if "$ref" in of}
    schema["$defs"][CollectionSettings.__name__]["properties"] |= sections
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def resolve(config: dict[str, Any], command_line: dict[str, Any]) -> Settings:
    """The chosen collection's settings: its sections over the defaults, `--config` over both."""
    config, command_line = _with_nulls(config), _with_nulls(command_line)
    if not isinstance(config.get("scores"), dict):
        raise InputError("`scores` must name each file, as in 'scores={mine: mine.csv}'.")
    sections = [k for k, v in config.items() if isinstance(v, dict) and k != "collections"]
    given = config.get("collections")
    if not isinstance(given, dict) or not all(isinstance(keys, dict) for keys in given.values()):
        raise InputError("`collections` must map each name to its settings, as in config.yaml.")
    own = {
        name: {key: value for key, value in keys.items() if key not in sections}
        for name, keys in given.items()
    }
    settings = _validated({**config, "collections": own})
    if settings.collection not in own:
        raise InputError(
            f"There is no collection {settings.collection!r}. Choose from {', '.join(own)}, "
            "or add yours under `collections`."
        )
    chosen = given[settings.collection]
    for section in sections:
        if not isinstance(chosen.get(section, {}), dict):
            raise InputError(f"`{section}` of {settings.collection} must hold settings by name.")
        config[section] |= chosen.get(section, {}) | command_line.get(section, {})
    return _validated({**config, "collections": own})


def _with_nulls(value: Any) -> Any:
    """A copy in which "null" is None, since `--config` passes nested values as text."""
    if isinstance(value, dict):
        return {key: _with_nulls(inner) for key, inner in value.items()}
    return None if value == "null" else value


def _validated(config: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(config)
    except ValidationError as error:
        raise InputError(" ".join(map(_explain, error.errors()))) from None


def _explain(problem: Any) -> str:
    name = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "missing":
        return f"The setting `{name}` is missing."
    if problem["type"] != "extra_forbidden":
        reason = problem["msg"].removeprefix("Value error, ").replace("Input", "it")
        return f"The setting `{name}` cannot be {problem['input']!r}: {reason}."
    *above, key = problem["loc"]
    section: Any = Settings
    if above:
        nested = above[0] == "collections"
        section = CollectionSettings if nested else Settings.model_fields[above[0]].annotation
    known = list(section.model_fields)
    close = difflib.get_close_matches(str(key), known, 1)
    hint = f"Did you mean `{close[0]}`?" if close else f"The settings there: {', '.join(known)}."
    return f"Unknown setting `{name}`. {hint}"
