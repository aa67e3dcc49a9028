# tagvote: learn which of the tags on photos can be trusted. Settings are in config.yaml.

import os
import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

# The code beside this file is what runs, here and in the scripts, whatever else is installed.
sys.path.insert(0, str(Path(workflow.basedir, "src")))
search_path = filter(None, [sys.path[0], os.getenv("PYTHONPATH")])
os.environ.update(PYTHONPATH=os.pathsep.join(search_path))


configfile: Path(workflow.basedir, "config.yaml")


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
