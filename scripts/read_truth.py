from tagvote.collection.listing import Truth
from tagvote.collection.readers import reader
from tagvote.collection.source import Source
from tagvote.collection.truth import join_truth
from tagvote.workflow.job import job
from tagvote.workflow.loading import folder_of, load_collection

with job(snakemake):
    params = snakemake.params
    source = Source(**params.source)
    truth = reader(source.reader).read_truth(source) if params.has_truth else Truth()
    collection = load_collection(snakemake.input.collection)
    join_truth(collection, truth, params.judgements["paths"]).save(folder_of(snakemake.output))
