from dataclasses import asdict

from tagvote.formats.files import write_json, write_parquet
from tagvote.verdicts.names import Goal
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_truth
from tagvote.workflow.job_model import load_model, protected_words

with job(snakemake):
    collection = load_collection(snakemake.input.collection)
    marks, goal = load_truth(snakemake.input.truth).marks, Goal(**snakemake.params.goal)
    model, spared = load_model(snakemake, collection), protected_words(snakemake, collection)
    checked, by_default = (model.check(marks, aim, spared) for aim in (goal, Goal()))
    table = checked.table.assign(default_verdict=by_default.table["verdict"])
    write_parquet(snakemake.output.verdicts, table)
    write_json(snakemake.output.thresholds, asdict(checked.thresholds))
