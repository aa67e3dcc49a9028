# A score for every tag, by each method and k, and a verdict.


rule fit_model:
    """The auto method, and all that verdicts and suggestions need. No truth is among its inputs."""
    input:
        collection=files_in(RESULTS / "collection"),
        vectors=RESULTS / "features/{feature}.npy",
        neighbors=shards_in(RESULTS / "neighbors/{feature}" / setup.auto_table),
        meanings=lambda wildcards: expand(
            RESULTS / "meanings/{part}.npy", part=word_parts(wildcards.feature)
        ),
        earlier_parts=lambda wildcards: expand(
            RESULTS / "features/{part}.npy", part=earlier_parts(wildcards.feature)
        ),
    output:
        scores=RESULTS / "relevance/{feature}/auto" / f"k{setup.auto_k}.parquet",
        learned=RESULTS / "auto/{feature}/learned.zip",
        ablations=RESULTS / "auto/{feature}/ablations.parquet",
        choices=RESULTS / "auto/{feature}/choices.json",
    log:
        LOGS / "fit_model/{feature}.log",
    conda:
        "../envs/base.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(tables=5, vectors=1, extra_mb=600),
    params:
        model=setup.model_settings(AUTO),
        code=code("fit_model"),
    script:
        "../scripts/fit_model.py"


# Snakemake must know a rule's outputs beforehand, so each family of methods has its own.
for family in [name for name in FAMILIES if name != AUTO]:

    rule:
        name:
            f"score_tags_{family}"
        input:
            collection=files_in(RESULTS / "collection"),
            vectors=RESULTS / "features/{feature}.npy",
            neighbors=branch(
                any(setup.ks_of(family)),
                shards_in(RESULTS / "neighbors/{feature}" / setup.table_of(family)),
            ),
        output:
            scores=expand(
                RESULTS / "relevance/{{feature}}/{method}/k{k}.parquet",
                method=FAMILIES[family],
                k=setup.ks_of(family),
            ),
        log:
            LOGS / "score_tags" / family / "{feature}.log",
        conda:
            "../envs/base.yaml"
        threads: needs.threads
        resources:
            mem_mb=needs.memory(tables=3, vectors=5),
        params:
            methods=FAMILIES[family],
            ks=setup.ks_of(family),
            rules=setup.rules_of(family),
            seed=settings.seed,
            samples_prior=settings.lee.prior == "sampled",
            code=code("score_tags", *method_modules(FAMILIES[family])),
        script:
            "../scripts/score_tags.py"


rule fetch_looker:
    """Fetch the network of the second look. Without it, the folder stays empty."""
    output:
        folder=directory(DOWNLOADS / LOOKER),
    log:
        LOGS / "fetch_looker.log",
    localrule: True
    conda:
        "../envs/deep.yaml"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        network=verbatim((settings.smolvlm.model, settings.smolvlm.revision)),
        local=files_fingerprint([settings.smolvlm.model]),
    script:
        "../scripts/fetch_looker.py"


rule look_again:
    """Ask a vision-language model about the likeliest wrong tags."""
    input:
        collection=files_in(RESULTS / "collection"),
        vectors=RESULTS / f"features/{VERDICT_FEATURE}.npy",
        neighbors=shards_in(RESULTS / "neighbors" / VERDICT_FEATURE / setup.auto_table),
        meanings=expand(RESULTS / "meanings/{part}.npy", part=word_parts(VERDICT_FEATURE)),
        earlier_parts=expand(RESULTS / "features/{part}.npy", part=earlier_parts(VERDICT_FEATURE)),
        learned=RESULTS / f"auto/{VERDICT_FEATURE}/learned.zip",
        network=DOWNLOADS / LOOKER,
    output:
        answers=RESULTS / "verdicts/answers.parquet",
    log:
        LOGS / "look_again.log",
    conda:
        "../envs/deep.yaml"
    threads: 4
    resources:
        mem_mb=needs.memory(tables=3, vectors=5, extra_mb=3000),
    params:
        model=setup.model_settings(AUTO),
        feature=VERDICT_FEATURE,
        photos=settings.verdicts.second_look,
        cache=verbatim(settings.cache),
        code=code("look_again"),
    script:
        "../scripts/look_again.py"


rule give_verdicts:
    """Keep, review, remove or unknown, for every tag."""
    input:
        collection=files_in(RESULTS / "collection"),
        vectors=RESULTS / f"features/{VERDICT_FEATURE}.npy",
        neighbors=shards_in(RESULTS / "neighbors" / VERDICT_FEATURE / setup.auto_table),
        meanings=expand(RESULTS / "meanings/{part}.npy", part=word_parts(VERDICT_FEATURE)),
        earlier_parts=expand(RESULTS / "features/{part}.npy", part=earlier_parts(VERDICT_FEATURE)),
        learned=RESULTS / f"auto/{VERDICT_FEATURE}/learned.zip",
        answers=ANSWERS,
        truth=files_in(RESULTS / "truth"),
    output:
        verdicts=RESULTS / "verdicts/verdicts.parquet",
        thresholds=RESULTS / "verdicts/thresholds.json",
    log:
        LOGS / "give_verdicts.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=3, vectors=5, extra_mb=300),
    params:
        model=setup.model_settings(settings.verdicts.method),
        goal=setup.goal,
        protected=verbatim(watched(setup.given.protected)),
        code=code("give_verdicts", METHODS[settings.verdicts.method].module),
    script:
        "../scripts/give_verdicts.py"
