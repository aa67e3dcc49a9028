# For a collection too large for one machine: the folder that `tagvote run` would write.


rule write_review:
    """The owner's tables and the review page."""
    input:
        collection=files_in(RESULTS / "collection"),
        vectors=RESULTS / f"features/{VERDICT_FEATURE}.npy",
        neighbors=shards_in(RESULTS / "neighbors" / VERDICT_FEATURE / setup.auto_table),
        meanings=expand(RESULTS / "meanings/{part}.npy", part=word_parts(VERDICT_FEATURE)),
        earlier_parts=expand(RESULTS / "features/{part}.npy", part=earlier_parts(VERDICT_FEATURE)),
        learned=RESULTS / f"auto/{VERDICT_FEATURE}/learned.zip",
        answers=ANSWERS,
        pairs=RESULTS / f"reliable/{VERDICT_FEATURE}.parquet",
        nearest=shards_in(RESULTS / "neighbors" / VERDICT_FEATURE / setup.pair_table),
    output:
        [REVIEW / name for name in (*layout.TABLES_AND_PAGE, layout.RESULTS)],
    log:
        LOGS / "write_review.log",
    conda:
        "../envs/report.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(tables=4, vectors=1, pairs=3, extra_mb=300),
    params:
        model=setup.model_settings(settings.verdicts.method),
        goal=setup.goal,
        protected=verbatim(watched(setup.given.protected)),
        judgements=verbatim(watched(*setup.given.judgements)),
        queries=settings.kennedy.queries,
        about=verbatim(setup.about_review()),
        code=code("write_review", METHODS[settings.verdicts.method].module),
    script:
        "../scripts/write_review.py"


rule review:
    input:
        rules.write_review.output,
