"""Visual features: one vector per photo."""
