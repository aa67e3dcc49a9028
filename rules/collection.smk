# From a source to one collection of photos, tags, owners and truth.


MIRFLICKR_MD5 = {
    "mirflickr25k": "a23d0a8564ee84cda5622a6c2f947785",
    "mirflickr25k_annotations_v080": "aa0138c79892b1b670184d142380948f",
}
# What the workflow itself makes or fetches. A user's source is watched by its fingerprints.
SOURCE_FILES = []
if setup.simulated:
    SOURCE_FILES = files_in(RESULTS / "source")
elif not located.given:
    SOURCE_FILES = expand(DOWNLOADS / "{archive}.zip", archive=MIRFLICKR_MD5)
SOURCE = asdict(located.source)


rule download_archive:
    """Fetch one of MIRFLICKR's archives, where there is a network."""
    output:
        archive=DOWNLOADS / "{archive}.zip",
    log:
        LOGS / "download_archive/{archive}.log",
    wildcard_constraints:
        archive=any_of(MIRFLICKR_MD5),
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=500,
    params:
        md5=lambda wildcards: MIRFLICKR_MD5[wildcards.archive],
    script:
        "../scripts/download_archive.py"


if setup.reduces:

    rule reduce_mirflickr:
        """Derive the reduced copy, which the later rules then read in place of the source."""
        input:
            source=SOURCE_FILES,
        output:
            expand(RESULTS / "reduced/{archive}.zip", archive=MIRFLICKR_MD5),
        log:
            LOGS / "reduce_mirflickr.log",
        conda:
            "../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=needs.memory(tables=3),
        params:
            source=verbatim(SOURCE),
            fingerprints=[located.fingerprints[part] for part in ("listing", "truth")],
            code=code("reduce_mirflickr"),
        script:
            "../scripts/reduce_mirflickr.py"

    SOURCE_FILES = expand(RESULTS / "reduced/{archive}.zip", archive=MIRFLICKR_MD5)
    SOURCE = SOURCE | {"path": str(RESULTS / "reduced")}


rule simulate_demo:
    """Paint the demo's photos and simulate their owners' tags."""
    output:
        files_in(RESULTS / "source"),
    log:
        LOGS / "simulate_demo.log",
    conda:
        "../envs/vision.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=8),
    params:
        demo=settings.demo.model_dump(),
        seed=settings.seed,
        code=code("simulate_demo"),
    script:
        "../scripts/simulate_demo.py"


rule list_photos:
    """Read the source's photos, tags and owners, but no pixels."""
    input:
        source=SOURCE_FILES,
    output:
        listing=files_in(RESULTS / "listing"),
    log:
        LOGS / "list_photos.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=3),
    params:
        source=verbatim(SOURCE),
        fingerprint=located.fingerprints["listing"],
        code=code("list_photos", READERS[located.source.reader].module),
    script:
        "../scripts/list_photos.py"


rule inspect_photos:
    """Decode a shard of the photos once, to find the unreadable ones, and for the review page."""
    input:
        listing=files_in(RESULTS / "listing"),
    output:
        inspected=RESULTS / "inspection/{shard}.parquet",
    log:
        LOGS / "inspect_photos/{shard}.log",
    conda:
        "../envs/base.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(extra_mb=800),
    params:
        shards=setup.photo_shards,
        cache=verbatim(settings.cache),
        thumbnails=verbatim(
            str(REVIEW / layout.PAGE_FILES / layout.THUMBNAILS)
            if "review" in setup.studies
            else None
        ),
        code=code("inspect_photos"),
    script:
        "../scripts/inspect_photos.py"


rule assemble_collection:
    """Keep the readable photos, and normalise their tags."""
    input:
        listing=files_in(RESULTS / "listing"),
        inspected=branch(
            setup.outline.has_pixels,
            expand(RESULTS / "inspection/{shard}.parquet", shard=range(setup.photo_shards)),
        ),
    output:
        collection=files_in(RESULTS / "collection"),
    log:
        LOGS / "assemble_collection.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=3),
    params:
        reader=located.source.reader,
        needs_votes=setup.needs_votes,
        code=code("assemble_collection", READERS[located.source.reader].module),
    script:
        "../scripts/assemble_collection.py"


rule read_truth:
    """Join ground truth and judgements to the collection. Only evaluation and verdicts read them."""
    input:
        source=SOURCE_FILES,
        collection=files_in(RESULTS / "collection"),
    output:
        truth=files_in(RESULTS / "truth"),
    log:
        LOGS / "read_truth.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=3),
    params:
        source=verbatim(SOURCE),
        has_truth=bool(setup.outline.truths or setup.outline.has_queries),
        fingerprint=located.fingerprints["truth"],
        judgements=verbatim(watched(*setup.given.judgements)),
        code=code("read_truth", READERS[located.source.reader].module),
    script:
        "../scripts/read_truth.py"
