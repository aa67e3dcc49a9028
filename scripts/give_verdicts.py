from dataclasses import asdict

from tagvote.formats.files import write_json, write_parquet
from tagvote.verdicts.names import Goal
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_truth
from tagvote.workflow.job_model import load_model, protected_words

with job(snakemake):
    collection = load_collection(snakemake.input.collection)
    marks, goal = load_truth(snakemake.input.truth).marks, Goal(**snakemake.params.goal)
    checked = load_model(snakemake, collection).check(
        marks, goal, protected_words(snakemake, collection)
    )
    write_parquet(snakemake.output.verdicts, checked.table)
    write_json(snakemake.output.thresholds, asdict(checked.thresholds))
