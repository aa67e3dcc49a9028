import pandas as pd
from tagvote.review.layout import THUMBNAILS

from tagvote.formats.judgements import read_answers
from tagvote.neighbors.shards import query_rows, read_table
from tagvote.review.page import make_thumbnails
from tagvote.run.outputs import About, Advice, write_results
from tagvote.verdicts.duplicates import find_duplicates
from tagvote.verdicts.names import Goal
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import folder_of, load_collection, load_truth
from tagvote.workflow.job_model import load_model

with job(snakemake):
    files, params, out = snakemake.input, snakemake.params, folder_of(snakemake.output)
    collection = load_collection(files.collection)
    model = load_model(snakemake, collection)
    checked = model.check(load_truth(files.truth).marks, Goal(**params.goal))
    advice = Advice.of(model, collection, params.about["feature"])
    del model  # the page and the pairs need the room
    make_thumbnails(collection.photos, out / THUMBNAILS, snakemake.threads)
    pairs = pd.read_parquet(files.pairs)
    queries = query_rows(len(collection), params.queries, params.about["seed"])
    duplicates = find_duplicates(collection, queries, read_table(files.nearest))
    answers, about = read_answers(params.judgements["paths"]), About(**params.about)
    write_results(out, collection, checked, advice, pairs, duplicates, answers, about)
