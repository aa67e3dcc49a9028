"""From a source to an output folder, in one process."""
