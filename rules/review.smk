# What a collection's owner gets: tables, suggestions and a review page.


REVIEW = Path(plan.collection.review_folder or REPORTS / "owner")
THUMBNAILS = REVIEW / "review/thumbnails"


rule suggest_tags:
    """The tags that each photo lacks, where they are likely enough to show."""
    input:
        collection=paths.collection,
        vectors=RESULTS / f"features/{plan.verdict_feature}.npy",
        neighbors=neighbors_of(plan.auto_table, plan.verdict_feature),
        words=RESULTS / f"auto/{plan.verdict_feature}/words.parquet",
    output:
        suggestions=RESULTS / "suggestions.parquet",
    log:
        LOGS / "suggest_tags.log",
    conda:
        "../envs/base.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(tables=3, vectors=1, extra_mb=600),
    params:
        k=plan.auto_k,
        seed=settings.seed,
        code=code("suggest_tags"),
    script:
        "../scripts/suggest_tags.py"


rule write_owner_tables:
    """The results under the owner's own names and spellings."""
    input:
        collection=paths.collection,
        verdicts=rules.give_verdicts.output.verdicts,
        suggestions=rules.suggest_tags.output.suggestions,
        pairs=RESULTS / f"reliable/{plan.verdict_feature}.parquet",
    output:
        tags=REVIEW / "tags.csv",
        suggestions=REVIEW / "suggestions.csv",
        reliable=REVIEW / "reliable.csv",
        skipped=REVIEW / "skipped.csv",
        record=RESULTS / "record.parquet",
    log:
        LOGS / "write_owner_tables.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=4, pairs=3),
    params:
        source=verbatim(asdict(origin.source)),
        has_embeddings=bool(origin.embeddings),
        code=code("write_owner_tables"),
    script:
        "../scripts/write_owner_tables.py"


rule make_thumbnails:
    """Only a marker is the output, so that the thumbnails outlive a rerun."""
    input:
        collection=paths.collection,
    output:
        marker=touch(THUMBNAILS / ".shard-{shard}.done"),
    log:
        LOGS / "make_thumbnails/{shard}.log",
    conda:
        "../envs/report.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(extra_mb=800),
    params:
        shards=plan.photo_shards,
        code=code("make_thumbnails"),
    script:
        "../scripts/make_thumbnails.py"


rule write_review_page:
    """The offline page on which tags are marked right or wrong."""
    input:
        collection=paths.collection,
        verdicts=rules.give_verdicts.output.verdicts,
        thresholds=rules.give_verdicts.output.thresholds,
        suggestions=rules.suggest_tags.output.suggestions,
        pairs=RESULTS / f"reliable/{plan.verdict_feature}.parquet",
        thumbnails=paths.when(
            "pixels", expand(rules.make_thumbnails.output.marker, shard=range(plan.photo_shards))
        ),
    output:
        page=REVIEW / "index.html",
    log:
        LOGS / "write_review_page.log",
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=4, pairs=3),
    params:
        name=verbatim(Path(origin.source.images or origin.given or plan.name).name),
        feature=plan.verdict_feature,
        method=settings.verdicts.method,
        seed=settings.seed,
        code=code("write_review_page"),
    script:
        "../scripts/write_review_page.py"


rule review:
    input:
        rules.write_owner_tables.output,
        rules.write_review_page.output,
