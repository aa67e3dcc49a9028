from tagvote.formats.bundles import write_bundle
from tagvote.formats.files import write_json, write_parquet
from tagvote.formats.stage_files import write_scores
from tagvote.methods.auto.assessment import ABLATIONS
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection
from tagvote.workflow.job_model import load_model

with job(snakemake):
    collection, output = load_collection(snakemake.input.collection), snakemake.output
    model = load_model(snakemake, collection)
    write_bundle(output.learned, model.learn())
    write_scores(collection, {output.scores: model.own_scores})
    write_parquet(output.ablations, model.judge.assessment.pairs[list(ABLATIONS)])
    write_json(output.choices, model.judge.assessment.choices)
