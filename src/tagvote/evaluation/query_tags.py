"""Where photos are judged for a query such as a landmark: the tags that name that query."""

import pandas as pd

from tagvote.collection.tags import normalize
from tagvote.evaluation.names import QUERY_TAGS


def names_of(queries: pd.DataFrame) -> pd.DataFrame:
    """`query` and `tag`: its whole name, and each run of two or more of its words."""
    found = []
    for query in queries["query"].unique():
        words = query.split()
        runs = ("".join(words[i:j]) for j in range(len(words) + 1) for i in range(j - 1))
        found += [(query, tag) for tag in sorted({*map(normalize, [query, *runs])})]
    return pd.DataFrame(found, columns=["query", "tag"], dtype="str")


def judged_query_tags(queries: pd.DataFrame, tags: pd.DataFrame) -> pd.DataFrame:
    """`query`, `tag`, `row`, `pair` and `relevant`, for each such tag on a photo of its query."""
    pairs = tags[["row", "tag"]].reset_index(names="pair")
    named = queries.astype({"query": "str"}).merge(names_of(queries)).merge(pairs)
    ordered = named.sort_values(["pair", "relevant", "query"], ascending=[True, False, True])
    return ordered.drop_duplicates("pair", ignore_index=True)


def concepts_of_queries(queries: pd.DataFrame, tags: pd.DataFrame) -> pd.DataFrame:
    """Each query's most used name as a concept, which no photo of another query shows."""
    uses = judged_query_tags(queries, tags).groupby(["query", "tag"]).size()
    usual = uses.sort_values(ascending=False, kind="stable").reset_index().drop_duplicates("query")
    names = names_of(queries)
    shown = queries[queries["relevant"]].astype({"query": "str"})
    shown = shown.merge(names[names["tag"].isin(usual["tag"])])
    return shown[["row", "tag"]].drop_duplicates().assign(truth=QUERY_TAGS)
