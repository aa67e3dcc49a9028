from tagvote.features.meanings import word_meanings
from tagvote.formats.files import write_rows
from tagvote.verdicts.idle_words import idle_words
from tagvote.verdicts.vocabulary import Vocabulary
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection

with job(snakemake):
    params, collection = snakemake.params, load_collection(snakemake.input.collection)
    vocabulary = Vocabulary(collection.spellings, collection.about.get("branches", ()))
    meanings = word_meanings(
        snakemake.wildcards.feature,
        collection.spellings.tolist(),
        params.settings,
        str(snakemake.input.network or snakemake.input.model),
        params.cache,
        snakemake.threads,
        idle_words(collection.index, vocabulary),
    )
    write_rows(snakemake.output.meanings, len(meanings), [meanings])
