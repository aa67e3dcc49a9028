from dataclasses import asdict

from tagvote.formats.files import write_json, write_parquet
from tagvote.verdicts.names import Goal
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_truth
from tagvote.workflow.job_model import load_model

with job(snakemake):
    model = load_model(snakemake, load_collection(snakemake.input.collection))
    checked = model.check(load_truth(snakemake.input.truth).marks, Goal(**snakemake.params.goal))
    write_parquet(snakemake.output.verdicts, checked.table)
    write_json(snakemake.output.thresholds, asdict(checked.thresholds))
