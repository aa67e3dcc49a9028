from tagvote.collection.source import Source
from tagvote.readers import mirflickr
from tagvote.readers.reduced_copy import write_reduced_copy
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import folder_of

with job(snakemake):
    source = Source(**snakemake.params.source)
    write_reduced_copy(
        mirflickr.read(source), mirflickr.read_truth(source), folder_of(snakemake.output)
    )
