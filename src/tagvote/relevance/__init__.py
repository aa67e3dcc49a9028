"""Tag relevance: voting, reliable pairs, the auto method and verdicts."""
