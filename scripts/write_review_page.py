import pandas as pd

from tagvote.features.registry import label
from tagvote.files import read_json
from tagvote.report.review_page import write_review_page
from tagvote.workflow.job import job
from tagvote.workflow.loading import folder_of, load_collection

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    feature = label(params.feature)
    write_review_page(
        folder_of(snakemake.output),
        load_collection(files.collection),
        pd.read_parquet(files.verdicts),
        read_json(files.thresholds),
        pd.read_parquet(files.suggestions),
        pd.read_parquet(files.pairs),
        {"name": params.name, "feature": feature, "method": params.method, "seed": params.seed},
    )
