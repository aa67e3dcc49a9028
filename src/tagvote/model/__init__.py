"""The fitted model behind the workflow, the command and Python."""
