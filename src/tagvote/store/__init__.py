"""The output folder, and the only code that knows its files."""
