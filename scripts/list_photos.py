from tagvote.collection.readers import reader
from tagvote.collection.source import Source
from tagvote.workflow.job import job
from tagvote.workflow.loading import folder_of

with job(snakemake):
    source = Source(**snakemake.params.source)
    reader(source.reader).read(source).save(folder_of(snakemake.output.listing))
