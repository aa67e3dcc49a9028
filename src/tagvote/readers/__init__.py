"""One module for each kind of source, and the simulated demo."""
