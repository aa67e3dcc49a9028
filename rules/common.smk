# The plan of this run, and the functions that name each rule's files.

import atexit
import gc
import re
from dataclasses import asdict

from tagvote.errors import InputError
from tagvote.features.registry import ENCODERS, part_with_words, parts
from tagvote.methods.registry import AUTO, METHODS, VOTING, families
from tagvote.papers.catalogue import ALIASES, ITEMS
from tagvote.readers.registry import READERS
from tagvote.review.layout import RECORD, TABLES_AND_PAGE, THUMBNAILS
from tagvote.verdicts.names import USUAL_LOSS
from tagvote.workflow.fingerprints import code_fingerprint, module_file
from tagvote.workflow.full_disk import report_lack_of_space
from tagvote.workflow.job import ERROR_PREFIX, NOTICE_PREFIX
from tagvote.workflow.located_source import DOWNLOADS
from tagvote.workflow.plan import Plan
from tagvote.workflow.resources import Needs
from tagvote.workflow.run_files import RunFiles

atexit.register(gc.freeze)  # as in every job, and on a cluster each job reads this file
atexit.register(report_lack_of_space, Path.cwd())

try:
    plan = Plan(config, workflow.config_settings.config)
    if not workflow.deployment_settings.deployment_method:
        plan.require_extras()
    files, needs = RunFiles(plan), Needs(plan)
except InputError as error:
    sys.exit(f"{ERROR_PREFIX}{error}")

settings, located, comparison = plan.settings, plan.located, files.comparison
config["mirflickr"] = settings.mirflickr.model_dump()  # with the collection's overrides
RESULTS, REPORTS, LOGS = plan.results, plan.reports, plan.logs
BOOTSTRAP = {"replicates": settings.bootstrap, "seed": settings.seed}
REVIEW = Path(plan.collection.review_folder or REPORTS / "owner")
FAMILIES = families()


wildcard_constraints:
    feature=r"[\w+-]+",
    table=r"\w+",
    family="|".join(map(re.escape, FAMILIES)),
    shard=r"\d+",
    part=r"\d+",


onstart:
    located.remember(RESULTS / "source.json")
    plan.given.remember()
    for notice in plan.notices:
        print(f"{NOTICE_PREFIX}{notice}", file=sys.stderr)


def code(script, *modules):
    """Changes with the code that a script runs, and with no other."""
    own = Path(workflow.basedir, "scripts", f"{script}.py")
    return code_fingerprint([own, *map(module_file, modules)])


def verbatim(value):
    """Keeps Snakemake from reading braces in a user's path as wildcards."""
    return lambda wildcards: value


def any_of(names):
    return "|".join(name.replace("+", r"\+") for name in names) or "(?!)"


def feature_env(wildcards):
    return f"../envs/{ENCODERS[wildcards.feature].extra or 'vision'}.yaml"


def source_files(wildcards):
    """What the workflow itself must make or fetch before the source can be read."""
    if located.given:
        return []
    if plan.simulated:
        return rules.simulate_demo.output
    return expand(DOWNLOADS / "{archive}.zip", archive=MIRFLICKR_MD5)


def inspections(wildcards):
    shards = range(plan.photo_shards if plan.survey.has_pixels else 0)
    return expand(RESULTS / "inspection/{shard}.parquet", shard=shards)


def feature_model(wildcards):
    encoder = ENCODERS[wildcards.feature]
    if encoder.pretrained:
        return DOWNLOADS / wildcards.feature
    return RESULTS / f"models/{wildcards.feature}.npz" if encoder.learns else []


def neighbors_of(table, feature=None):
    return lambda wildcards: files.neighbors(feature or wildcards.feature, table)


def owners_if_needed(wildcards):
    table = plan.tables[wildcards.table]
    return files.collection if table.exclude_own or table.one_vote_each else []


def table_settings(wildcards):
    return asdict(plan.tables[wildcards.table])


def method_modules(names):
    return [METHODS[name].module for name in names]


def each_feature(pattern, features=None):
    return [RESULTS / pattern.format(name) for name in features or plan.features]


def relevance_files(family, feature="{feature}"):
    return [
        RESULTS / "relevance" / feature / method / f"k{k}.parquet"
        for method in FAMILIES[family]
        for k in plan.ks_of(family)
    ]


def meaning_files(feature):
    """If a part of the feature knows words: their vectors, and the parts before that one."""
    if not (encoder := part_with_words(feature)):
        return []
    before = parts(feature)[: parts(feature).index(encoder)]
    return [RESULTS / f"meanings/{encoder}.npy", *(RESULTS / f"features/{n}.npy" for n in before)]


def model_files(wildcards):
    """The model that gives the verdicts."""
    feature = plan.verdict_feature
    return {
        "collection": files.collection,
        "vectors": RESULTS / f"features/{feature}.npy",
        "neighbors": files.neighbors(feature, plan.auto_table),
        "meanings": meaning_files(feature),
        "learned": RESULTS / f"auto/{feature}/learned.zip",
    }


def item_names(kind):
    return any_of(name for name in files.items if ITEMS[name].kind == kind)


def item_files(name):
    def outputs(wildcards):
        if name in files.left_out:
            sys.exit(f"{ERROR_PREFIX}{plan.name} has no {name}. {files.left_out[name]}")
        return files.outputs(name)

    return outputs


def everything(wildcards):
    """Beside the report: each figure and table in every format, and the scores behind them."""
    made = [RESULTS / "metrics.csv", *(f for name in files.items for f in files.outputs(name))]
    for family in plan.families:
        made += [f for feature in plan.features for f in relevance_files(family, feature)]
    if "leaderboard_retrieval" in files.items:
        made += rules.list_survey.output
    if "kennedy" in plan.studies:
        made.append(RESULTS / "reliable/rare_tags.csv")
        if plan.survey.has_pixels:
            made.append(REPORTS / "study.html")
    return made


def in_report(name):
    """An item's files, of which Snakemake's own report takes the first."""
    first, *others = files.outputs(name)
    kind, title = ITEMS[name].kind, ITEMS[name].title
    return [report(first, category=f"{kind.capitalize()}s", labels={kind: title}), *others]


def item_code(*names):
    return code("make_items", *(ITEMS[name].module for name in names))


def only_for_the_report(wildcards):
    """Otherwise an input that nothing makes, so that Snakemake takes the rule for one item."""
    targets = list(map(str, workflow.dag_settings.targets))
    whole = ("all", "reference", str(REPORTS / "index.html"))
    return [] if not targets or any(target in whole for target in targets) else RESULTS / "unwanted"


def recall_files(wildcards):
    used = [(plan.lee_table, plan.features, "lee"), (plan.auto_table, plan.features, "auto")]
    used.append((plan.pair_table, plan.single_features, "kennedy"))
    measured = {
        files.neighbors(feature, table)[0].with_suffix(".json")
        for table, features, study in used
        for feature in features
        if plan.approximate and study in plan.studies
    }
    return sorted(measured)
