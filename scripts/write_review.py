import pandas as pd

from tagvote.collection.marks import PhotoFinder
from tagvote.collection.source import Source
from tagvote.formats.judgements import read_answers
from tagvote.neighbors.shards import query_rows, read_table
from tagvote.run.outputs import Outputs, RunFacts
from tagvote.store.folder import OutputFolder
from tagvote.verdicts.duplicates import find_duplicates
from tagvote.verdicts.names import Goal
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import folder_of, load_collection
from tagvote.workflow.job_model import load_model, protected_words

with job(snakemake):
    files, params, about = snakemake.input, snakemake.params, snakemake.params.about
    facts = RunFacts(**about | {"source": Source(**about["source"])}, goal=Goal(**params.goal))
    collection, folder = (
        load_collection(files.collection),
        OutputFolder(folder_of(snakemake.output)),
    )
    finder, judgements = PhotoFinder(collection.photos), read_answers(params.judgements["paths"])
    outputs = Outputs(folder, facts, collection, judgements, finder, snakemake.threads)
    model = load_model(snakemake, collection)
    spared = protected_words(snakemake, collection, outputs.marks.protected)
    decision, advice = outputs.decide(model, spared), outputs.advice(model)
    del model  # the page and the pairs need the room
    queries = query_rows(len(collection), params.queries, facts.seed)
    duplicates = find_duplicates(collection, queries, read_table(files.nearest), snakemake.threads)
    outputs.write(decision, advice, pd.read_parquet(files.pairs), duplicates)
