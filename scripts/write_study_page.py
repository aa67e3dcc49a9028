import pandas as pd

from tagvote.formats.files import write_text
from tagvote.papers.study import study_page
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection

with job(snakemake):
    collection = load_collection(snakemake.input.collection)
    write_text(
        snakemake.output.page, study_page(collection, pd.read_parquet(snakemake.input.sample))
    )
