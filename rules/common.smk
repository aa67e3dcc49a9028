# The setup of this run, its folders, and the few functions that rules share.

import atexit
import gc
import re
from dataclasses import asdict

from snakemake.persistence import PersistenceBase

from tagvote.errors import InputError
from tagvote.features.registry import ENCODERS, LOOKER, part_with_words, parts
from tagvote.formats.photo_files import files_fingerprint
from tagvote.methods.registry import AUTO, METHODS, VOTING, families
from tagvote.papers.catalogue import ALIASES, ITEMS
from tagvote.readers.registry import READERS
from tagvote.store import layout
from tagvote.verdicts.names import USUAL_LOSS
from tagvote.workflow.fingerprints import code_fingerprint, module_file
from tagvote.workflow.job import ERROR_PREFIX, NOTICE_PREFIX, report_lack_of_space
from tagvote.workflow.report_items import ReportItems
from tagvote.workflow.resources import JobNeeds
from tagvote.workflow.run_setup import RunSetup
from tagvote.workflow.sources import DOWNLOADS

atexit.register(gc.freeze)  # as in every job, and on a cluster each job reads this file
atexit.register(report_lack_of_space, Path.cwd())

if workflow.remote_exec:
    # A cluster job would clear its mark as incomplete, but only the main process records its
    # settings. If that is killed, the job's files would pass for fresh under any settings.
    async def leave_to_the_main_process(persistence, job):
        pass

    PersistenceBase.finished = leave_to_the_main_process

try:
    imported = HERE.resolve() != Path(workflow.basedir).resolve()  # --config is then not ours
    setup = RunSetup(config, {} if imported else workflow.config_settings.config)
    if not workflow.deployment_settings.deployment_method:
        setup.require_extras()
except InputError as error:
    sys.exit(f"{ERROR_PREFIX}{error}")

settings, located, comparison = setup.settings, setup.located, setup.comparison
items, needs = ReportItems(setup), JobNeeds(setup)
config["mirflickr"] = settings.mirflickr.model_dump()  # with the collection's overrides

RESULTS = setup.results  # results/<collection>
REPORTS = Path("reports", setup.name)
LOGS = Path("logs", setup.name)
REVIEW = Path(setup.collection.review_folder or REPORTS / "owner")

FEATURES = setup.features
SINGLE_FEATURES = setup.single_features  # without fusions, as in the papers
VERDICT_FEATURE = setup.verdict_feature
FAMILIES = families()
ANSWERS = [RESULTS / "verdicts/answers.parquet"] * setup.looks_again
BOOTSTRAP = {"replicates": settings.bootstrap, "seed": settings.seed}

FOLDER_FILES = {
    "listing": ["photos.parquet", "tags.parquet", "skipped.parquet", "about.json"],
    "collection": ["photos.parquet", "tags.parquet", "skipped.parquet", "about.json"],
    "truth": ["judged.parquet", "marks.parquet", "concepts.parquet", "queries.parquet"],
    "source": ["photos.zip", "owners.csv", "tags.csv", "concepts.csv", "categories.csv"],
}


wildcard_constraints:
    feature=r"[\w+-]+",
    table=r"\w+",
    shard=r"\d+",
    part=r"\d+",


onstart:
    located.remember(RESULTS / "source.json")
    for notice in setup.notices:
        print(f"{NOTICE_PREFIX}{notice}", file=sys.stderr)


onsuccess:
    setup.given.remember()  # only now, so that refused files replace nothing


def files_in(folder):
    """Those that one rule writes together."""
    return [folder / name for name in FOLDER_FILES[folder.name]]


def shards_in(table):
    """0.npy, 1.npy and so on, in the folder of a neighbour table."""
    return [table / f"{shard}.npy" for shard in range(setup.query_shards(table.name))]


def code(script, *modules):
    """Changes with the code that a script runs, and with no other."""
    own = HERE / f"scripts/{script}.py"
    return code_fingerprint([own, *map(module_file, modules)])


def method_modules(names):
    return [METHODS[name].module for name in names]


def verbatim(value):
    """Keeps Snakemake from reading braces in a user's path as wildcards."""
    return lambda wildcards: value


def watched(*paths):
    """A user's files as a param that changes with them. As inputs, braces would be wildcards."""
    given = [path for path in paths if path]
    return {"paths": given, "fingerprint": files_fingerprint(given)}


def any_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def feature_env(wildcards):
    return f"../envs/{ENCODERS[wildcards.feature].extra or 'vision'}.yaml"


def is_pretrained(wildcards):
    return ENCODERS[wildcards.feature].pretrained


def learns(wildcards):
    return ENCODERS[wildcards.feature].learns


def has_owner_rules(wildcards):
    table = setup.tables[wildcards.table]
    return table.exclude_own or table.one_vote_each


def table_settings(wildcards):
    return asdict(setup.tables[wildcards.table])


def word_parts(feature):
    """The part of a feature that knows words, if there is one."""
    return list(filter(None, [part_with_words(feature)]))


def earlier_parts(feature):
    """Those whose columns stand before that part's."""
    return [p for word in word_parts(feature) for p in parts(feature)[: parts(feature).index(word)]]


def of_kind(kind, names):
    return [name for name in names if ITEMS[name].kind == kind]


def item_inputs(*names):
    wanted = ["about", *(key for name in names for key in ITEMS[name].inputs)]
    return {key: ITEM_INPUTS[key] for key in wanted}


def item_categories(*names):
    return watched(setup.given.categories if "categories" in item_inputs(*names) else None)


def item_code(*names):
    return code("make_items", *(ITEMS[name].module for name in names))


def refusal(name):
    return lambda wildcards: sys.exit(
        f"{ERROR_PREFIX}{setup.name} has no {name}. {items.left_out[name]}"
    )


def only_for_the_report(wildcards):
    """Otherwise an input that nothing makes, so that Snakemake takes the rule for one item."""
    targets = list(map(str, workflow.dag_settings.targets))
    whole = ("all", "reference", str(REPORTS / "index.html"))  # an importer may add a prefix
    wanted = not targets or any(target.endswith(whole) for target in targets)
    return [] if wanted else RESULTS / "unwanted"
