# For a collection too large for one machine: the folder that `tagvote run` would write.


rule write_review:
    """The owner's tables and the review page."""
    input:
        unpack(model_files),
        truth=files.truth,
        pairs=RESULTS / f"reliable/{plan.verdict_feature}.parquet",
        nearest=files.neighbors(plan.verdict_feature, plan.pair_table),
    output:
        [REVIEW / name for name in (*TABLES_AND_PAGE, RECORD)],
    log:
        LOGS / "write_review.log",
    conda:
        "../envs/report.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(tables=4, vectors=1, pairs=3, extra_mb=300),
    params:
        model=plan.model_settings(settings.verdicts.method),
        goal=plan.goal,
        protected=verbatim(plan.user_files(plan.protected)),
        judgements=verbatim(plan.user_files(*plan.judgements)),
        queries=settings.kennedy.queries,
        about=verbatim(plan.about_review()),
        code=code("write_review", METHODS[settings.verdicts.method].module),
    script:
        "../scripts/write_review.py"


rule review:
    input:
        rules.write_review.output,
