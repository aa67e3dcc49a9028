# The top-k table of each feature: map over shards of queries and database, then reduce.


if setup.approximate:

    rule search_approximately:
        """Search an index of the whole database, and measure its recall."""
        input:
            vectors=RESULTS / "features/{feature}.npy",
            collection=branch(has_owner_rules, files_in(RESULTS / "collection")),
        output:
            neighbors=RESULTS / "neighbors/{feature}/{table}/{shard}.npy",
            recall=RESULTS / "neighbors/{feature}/{table}/{shard}.json",
        log:
            LOGS / "search_approximately/{feature}/{table}/{shard}.log",
        conda:
            "../envs/faiss.yaml"
        threads: 16
        resources:
            mem_mb=needs.memory(0.1, vectors=1.5, extra_mb=1000),
            runtime=needs.search_minutes,
        params:
            table=table_settings,
            recall=settings.search.recall,
            seed=settings.seed,
            code=code("search_approximately"),
        script:
            "../scripts/search_approximately.py"

else:

    rule search_neighbors:
        """Search one part of the database for one shard of the queries."""
        input:
            vectors=RESULTS / "features/{feature}.npy",
            collection=branch(has_owner_rules, files_in(RESULTS / "collection")),
        output:
            neighbors=branch(
                setup.database_shards > 1,
                then=temp(RESULTS / "neighbors/{feature}/{table}/{shard}/{part}.npy"),
                otherwise=RESULTS / "neighbors/{feature}/{table}/{shard}.npy",
            ),
        log:
            LOGS
            / "search_neighbors/{feature}/{table}"
            / ("{shard}-{part}.log" if setup.database_shards > 1 else "{shard}.log"),
        conda:
            "../envs/base.yaml"
        threads: needs.threads
        resources:
            mem_mb=needs.search_memory,
            runtime=needs.search_minutes,
            candidates_mb=settings.search.memory_mb,  # not a param, as it changes no result
        params:
            table=table_settings,
            shards=lambda wildcards: setup.query_shards(wildcards.table),
            parts=setup.database_shards,
            seed=settings.seed,
            code=code("search_neighbors"),
        script:
            "../scripts/search_neighbors.py"


if setup.database_shards > 1:

    rule merge_neighbors:
        """Keep the best of what a shard of queries found in each part."""
        input:
            parts=expand(
                RESULTS / "neighbors/{{feature}}/{{table}}/{{shard}}/{part}.npy",
                part=range(setup.database_shards),
            ),
            collection=branch(has_owner_rules, files_in(RESULTS / "collection")),
        output:
            neighbors=RESULTS / "neighbors/{feature}/{table}/{shard}.npy",
        log:
            LOGS / "merge_neighbors/{feature}/{table}/{shard}.log",
        conda:
            "../envs/base.yaml"
        threads: 1
        resources:
            mem_mb=needs.memory(0.1, extra_mb=400),
        params:
            table=table_settings,
            code=code("merge_neighbors"),
        script:
            "../scripts/merge_neighbors.py"
