"""What the Snakefile and its scripts need: settings, the setup of a run, and job plumbing."""
