"""What the Snakefile and its scripts need: settings, the plan of a run, and job plumbing."""
