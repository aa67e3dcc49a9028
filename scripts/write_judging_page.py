from tagvote.formats.files import write_text
from tagvote.papers.judges import judging_page
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_truth

with job(snakemake):
    collection, truth = (
        load_collection(snakemake.input.collection),
        load_truth(snakemake.input.truth),
    )
    write_text(snakemake.output.page, judging_page(collection, truth.judged))
