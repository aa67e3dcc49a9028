# The plan of this run, and the functions that name each rule's files.

import atexit
from dataclasses import asdict

from tagvote.collection.readers import READERS
from tagvote.errors import InputError
from tagvote.features.registry import FEATURES, parts
from tagvote.relevance.methods import METHODS
from tagvote.workflow.disk import report_lack_of_space
from tagvote.workflow.fingerprints import code_fingerprint, module_file
from tagvote.workflow.items import ALIASES, ITEMS
from tagvote.workflow.job import ERROR_PREFIX, NOTICE_PREFIX
from tagvote.workflow.origin import DOWNLOADS
from tagvote.workflow.paths import Paths
from tagvote.workflow.plan import Plan
from tagvote.workflow.requirements import require_extras
from tagvote.workflow.resources import Needs
from tagvote.workflow.submission import record_jobs_at_submission

atexit.register(report_lack_of_space, Path.cwd())

try:
    plan = Plan(config, workflow.config_settings.config)
    if not workflow.deployment_settings.deployment_method:
        require_extras(plan)
except InputError as error:
    sys.exit(f"{ERROR_PREFIX}{error}")

settings, origin = plan.settings, plan.origin
paths, needs = Paths(plan), Needs(plan)
config["mirflickr"] = settings.mirflickr.model_dump()  # with the collection's overrides
RESULTS, REPORTS, LOGS = plan.results, plan.reports, plan.logs
BOOTSTRAP = {"replicates": settings.bootstrap, "seed": settings.seed}
METHOD_FAMILIES = {"voting": list(METHODS), "auto": ["auto"]}


wildcard_constraints:
    feature=r"[\w+-]+",
    table=r"\w+",
    family="voting|auto",
    shard=r"\d+",
    part=r"\d+",


onstart:
    if workflow.non_local_exec:
        record_jobs_at_submission(workflow.persistence)
    origin.remember(RESULTS / "source.json")
    for notice in plan.notices:
        print(f"{NOTICE_PREFIX}{notice}", file=sys.stderr)


def code(script, *modules):
    """Changes with the code that a script runs, and with no other."""
    files = [Path(workflow.basedir, "scripts", f"{script}.py"), *map(module_file, modules)]
    return code_fingerprint(files)


def verbatim(value):
    """Keeps Snakemake from reading braces in a user's path as wildcards."""
    return lambda wildcards: value


def any_of(names):
    return "|".join(name.replace("+", r"\+") for name in names) or "(?!)"


def feature_env(wildcards):
    return "../envs/deep.yaml" if FEATURES[wildcards.feature].needs_torch else "../envs/vision.yaml"


def source_files(wildcards):
    """What the workflow itself must make or fetch before the source can be read."""
    if origin.given:
        return []
    if plan.simulated:
        return rules.simulate_demo.output
    return expand(DOWNLOADS / "{archive}.zip", archive=MIRFLICKR_MD5)


def inspections(wildcards):
    shards = range(plan.photo_shards if plan.survey.has_pixels else 0)
    return expand(RESULTS / "inspection/{shard}.parquet", shard=shards)


def feature_model(wildcards):
    if wildcards.feature == "dinov2":
        return rules.fetch_dinov2.output
    return RESULTS / f"models/{wildcards.feature}.npz" if FEATURES[wildcards.feature].fitted else []


def neighbors_of(table, feature=None):
    return lambda wildcards: paths.neighbors(feature or wildcards.feature, table)


def owners_if_needed(wildcards):
    table = plan.tables[wildcards.table]
    return paths.collection if table.exclude_own or table.one_vote_each else []


def table_settings(wildcards):
    return asdict(plan.tables[wildcards.table])


def family_ks(family):
    return plan.ks if family == "voting" else [plan.auto_k]


def family_rules(wildcards):
    return asdict(
        plan.tables[plan.lee_table if wildcards.family == "voting" else plan.auto_table]
    ) | {"k": None}


def relevance_files(family, feature="{feature}"):
    return [
        RESULTS / "relevance" / feature / method / f"k{k}.parquet"
        for method in METHOD_FAMILIES[family]
        for k in family_ks(family)
    ]


def item_names(kind):
    return any_of(name for name in paths.items if ITEMS[name].kind == kind)


def item_files(name):
    def files(wildcards):
        if name in paths.left_out:
            sys.exit(f"{ERROR_PREFIX}{plan.name} has no {name}. {paths.left_out[name]}")
        return paths.outputs(name)

    return files


def everything(wildcards):
    """Beside the report: each figure and table in every format, and the scores behind them."""
    files = [RESULTS / "metrics.csv", *(f for name in paths.items for f in paths.outputs(name))]
    for feature in plan.features:
        files += paths.when("lee", relevance_files("voting", feature))
        files += paths.when("auto", relevance_files("auto", feature))
    files += paths.when("kennedy", [RESULTS / "reliable/rare_tags.csv"])
    return files + paths.when("kennedy pixels", [REPORTS / "study.html"])


def shown_file(name):
    """An item as the report's page takes it."""
    return (
        paths.outputs(name)[0] if ITEMS[name].kind == "figure" else RESULTS / f"tables/{name}.json"
    )


def recall_files(wildcards):
    used = [(plan.lee_table, plan.features, "lee"), (plan.auto_table, plan.features, "auto")]
    used.append((plan.pair_table, plan.single_features, "kennedy"))
    files = {
        paths.neighbors(feature, table)[0].with_suffix(".json")
        for table, features, study in used
        for feature in features
        if plan.approximate and study in plan.studies
    }
    return sorted(files)
