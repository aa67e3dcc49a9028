import pandas as pd

from tagvote.formats.files import write_csv, write_parquet
from tagvote.papers.study import rare_pairs, sample_study
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection

with job(snakemake):
    collection = load_collection(snakemake.input.collection)
    pairs = pd.read_parquet(snakemake.input.pairs)
    sample = sample_study(collection, pairs, snakemake.params.size, snakemake.params.seed)
    write_parquet(snakemake.output.sample, sample)
    rare = rare_pairs(collection, pairs, {}).drop_duplicates("tag")[["tag", "tag_photos"]]
    write_csv(snakemake.output.rare_tags, rare.assign(category="", data=collection.about["caveat"]))
