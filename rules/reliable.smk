# Kennedy's pairs, and the study with two players.


DEMO_CATEGORIES = branch(
    setup.simulated and not setup.given.categories, [RESULTS / "source/categories.csv"]
)


rule mine_pairs:
    """Find the tags that photos share with their nearest neighbours."""
    input:
        collection=files_in(RESULTS / "collection"),
        neighbors=shards_in(RESULTS / "neighbors/{feature}" / setup.pair_table),
    output:
        pairs=RESULTS / "reliable/{feature}.parquet",
    log:
        LOGS / "mine_pairs/{feature}.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(pairs=2),
    params:
        kennedy=settings.kennedy.model_dump(
            include={"neighbors", "queries", "max_distance", "rare_share", "rare_count"}
        ),
        seed=settings.seed,
        code=code("mine_pairs"),
    script:
        "../scripts/mine_pairs.py"


rule sample_study:
    """Draw the study's photos, and list the rare tags for someone to categorise."""
    input:
        collection=files_in(RESULTS / "collection"),
        pairs=RESULTS / f"reliable/{setup.kennedy_feature}.parquet",
    output:
        sample=RESULTS / "study/sample.parquet",
        rare_tags=RESULTS / "reliable/rare_tags.csv",
    log:
        LOGS / "sample_study.log",
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(pairs=2),
    params:
        size=settings.kennedy.study_pairs,
        seed=settings.seed,
        code=code("sample_study"),
    script:
        "../scripts/sample_study.py"


rule write_study_page:
    """The offline page on which a player tags the sampled photos."""
    input:
        collection=files_in(RESULTS / "collection"),
        sample=RESULTS / "study/sample.parquet",
    output:
        page=REPORTS / "study.html",
    log:
        LOGS / "write_study_page.log",
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(),
    params:
        code=code("write_study_page"),
    script:
        "../scripts/write_study_page.py"


rule simulate_players:
    """Only the demo has made-up players."""
    input:
        truth=files_in(RESULTS / "truth"),
        sample=RESULTS / "study/sample.parquet",
    output:
        answers=expand(RESULTS / "study/simulated_player{number}.csv", number=[1, 2]),
    log:
        LOGS / "simulate_players.log",
    localrule: True
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(),
    params:
        seed=settings.seed,
        code=code("simulate_players"),
    script:
        "../scripts/simulate_players.py"


rule evaluate_study:
    """Agreement and specificity, from the two players' files."""
    input:
        collection=files_in(RESULTS / "collection"),
        pairs=RESULTS / f"reliable/{setup.kennedy_feature}.parquet",
        sample=RESULTS / "study/sample.parquet",
        players=branch(
            setup.simulated and not setup.given.players,
            expand(RESULTS / "study/simulated_player{number}.csv", number=[1, 2]),
        ),
        categories=DEMO_CATEGORIES,
    output:
        tags=RESULTS / "study/tags.parquet",
        estimates=RESULTS / "estimates/study.parquet",
    log:
        LOGS / "evaluate_study.log",
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(pairs=2),
    params:
        players=verbatim(watched(*setup.given.players)),
        categories=verbatim(watched(setup.given.categories)),
        bootstrap=BOOTSTRAP,
        code=code("evaluate_study"),
    script:
        "../scripts/evaluate_study.py"
