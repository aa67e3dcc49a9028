from tagvote.collection.source import Source
from tagvote.formats.stage_files import write_listing
from tagvote.readers.registry import READERS
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import folder_of

with job(snakemake):
    source = Source(**snakemake.params.source)
    write_listing(folder_of(snakemake.output.listing), READERS[source.reader].read(source))
