"""Learn which of the tags on photos can be trusted."""
