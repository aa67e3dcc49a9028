# tagvote: learn which of the tags on photos can be trusted. Settings are in config.yaml.

import os
import sys
from pathlib import Path

import yaml
from snakemake.utils import min_version, update_config

min_version("9.27")

HERE = Path(str(workflow.current_basedir))  # also when another workflow imports this as a module

# The code beside this file is what runs, here and in the scripts, whatever else is installed.
sys.path.insert(0, str(HERE / "src"))
search_path = filter(None, [sys.path[0], os.getenv("PYTHONPATH")])
os.environ.update(PYTHONPATH=os.pathsep.join(search_path))


configfile: HERE / "config.yaml"


# A module skips that line, and gets only the settings that its importer names.
defaults = yaml.safe_load((HERE / "config.yaml").read_bytes())
update_config(defaults, config)
config = defaults


include: "rules/common.smk"
include: "rules/collection.smk"
include: "rules/features.smk"
include: "rules/neighbors.smk"
include: "rules/relevance.smk"
include: "rules/reliable.smk"
include: "rules/evaluation.smk"
include: "rules/comparison.smk"
include: "rules/report.smk"
include: "rules/review.smk"


rule all:
    default_target: True
    input:
        REPORTS / "index.html",
        RESULTS / "metrics.csv",
        expand(REPORTS / "figures/{item}.{suffix}", item=FIGURES, suffix=["png", "pdf"]),
        expand(REPORTS / "tables/{item}.{suffix}", item=TABLES, suffix=["csv", "md", "tex"]),
        [
            expand(
                RESULTS / "relevance/{feature}/{method}/k{k}.parquet",
                feature=FEATURES,
                method=FAMILIES[family],
                k=setup.ks_of(family),
            )
            for family in setup.families
        ],
        branch(items.has("survey"), rules.survey_split.input),
        branch(items.has("kennedy"), RESULTS / "reliable/rare_tags.csv"),
        branch(items.has("kennedy", "pixels"), REPORTS / "study.html"),
