# One vector per photo, on the integer grid.


rule fetch_network:
    """Fetch a pretrained network, or copy it from a local folder."""
    output:
        folder=directory(DOWNLOADS / "{feature}"),
    log:
        LOGS / "fetch_network/{feature}.log",
    wildcard_constraints:
        feature=any_of(name for name, encoder in ENCODERS.items() if encoder.pretrained),
    localrule: True
    conda:
        "../envs/deep.yaml"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        network=lambda wildcards: plan.network(wildcards.feature),
        local=lambda wildcards: plan.user_files(plan.network(wildcards.feature)[0])["fingerprint"],
    script:
        "../scripts/fetch_network.py"


rule fit_feature:
    """Learn a vocabulary or a network from the collection's pixels."""
    input:
        collection=files.collection,
    output:
        model=RESULTS / "models/{feature}.npz",
    log:
        LOGS / "fit_feature/{feature}.log",
    conda:
        feature_env
    threads: 2
    resources:
        mem_mb=needs.extraction_memory,
    params:
        settings=lambda wildcards: plan.feature_settings(wildcards.feature),
        seed=settings.seed,
        cache=verbatim(settings.cache),
        collection=plan.name,
        code=lambda wildcards: code("fit_feature", ENCODERS[wildcards.feature].module),
    script:
        "../scripts/fit_feature.py"


rule extract_features:
    """Describe a shard of the photos."""
    input:
        collection=files.collection,
        model=feature_model,
    output:
        vectors=RESULTS / "features/{feature}/{shard}.npy",
    log:
        LOGS / "extract_features/{feature}/{shard}.log",
    conda:
        feature_env
    threads: 4
    resources:
        mem_mb=needs.extraction_memory,
    params:
        settings=lambda wildcards: plan.feature_settings(wildcards.feature),
        shards=plan.photo_shards,
        cache=verbatim(settings.cache),
        code=lambda wildcards: code("extract_features", ENCODERS[wildcards.feature].module),
    script:
        "../scripts/extract_features.py"


rule describe_words:
    """Give each word a vector among those of the photos."""
    input:
        collection=files.collection,
        model=feature_model,
    output:
        meanings=RESULTS / "meanings/{feature}.npy",
    log:
        LOGS / "describe_words/{feature}.log",
    conda:
        "../envs/deep.yaml"
    threads: 4
    resources:
        mem_mb=needs.extraction_memory,
    params:
        settings=lambda wildcards: plan.feature_settings(wildcards.feature),
        cache=verbatim(settings.cache),
        protected=verbatim(plan.user_files(plan.protected)),
        code=lambda wildcards: code("describe_words", ENCODERS[wildcards.feature].module),
    script:
        "../scripts/describe_words.py"


rule join_features:
    """Stack the shards of a feature."""
    input:
        shards=expand(RESULTS / "features/{{feature}}/{shard}.npy", shard=range(plan.photo_shards)),
    output:
        vectors=RESULTS / "features/{feature}.npy",
    log:
        LOGS / "join_features/{feature}.log",
    wildcard_constraints:
        feature=any_of(ENCODERS),
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=500,
    params:
        code=code("join_features"),
    script:
        "../scripts/join_features.py"


rule load_embeddings:
    """Check a user's own vectors, and put them on the grid."""
    input:
        listing=files.listing,
        collection=files.collection,
    output:
        vectors=RESULTS / "features/{feature}.npy",
    log:
        LOGS / "load_embeddings/{feature}.log",
    wildcard_constraints:
        feature=any_of(located.embeddings),
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(),
    params:
        path=lambda wildcards: located.embeddings[wildcards.feature],
        fingerprint=lambda wildcards: located.fingerprints[f"embeddings {wildcards.feature}"],
        code=code("load_embeddings"),
    script:
        "../scripts/load_embeddings.py"


rule features:
    """All that a collection needs in order to be another's `survey.voters`."""
    input:
        files.collection,
        each_feature("features/{}.npy"),


rule fuse_features:
    """Make one feature of several, as in scd+bovw."""
    input:
        parts=lambda wildcards: expand(
            RESULTS / "features/{name}.npy", name=parts(wildcards.feature)
        ),
    output:
        vectors=RESULTS / "features/{feature}.npy",
    log:
        LOGS / "fuse_features/{feature}.log",
    wildcard_constraints:
        feature=any_of(name for name in plan.features if len(parts(name)) > 1),
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=0, vectors=1),
    params:
        code=code("fuse_features"),
    script:
        "../scripts/fuse_features.py"
