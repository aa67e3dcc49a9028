from pathlib import Path

from tagvote.features.registry import usual_looks
from tagvote.features.second_look import ask
from tagvote.formats.files import write_parquet
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection
from tagvote.workflow.job_model import load_model

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    collection = load_collection(files.collection)
    photos = params.photos or usual_looks(
        params.feature, len(collection), len(collection.spellings)
    )
    is_there = any(Path(files.network).glob("*.safetensors"))
    questions = load_model(snakemake, collection).questions(photos * is_there)
    answers = ask(collection.photos, questions, files.network, params.cache, snakemake.threads)
    write_parquet(snakemake.output.answers, questions.assign(answer=answers))
