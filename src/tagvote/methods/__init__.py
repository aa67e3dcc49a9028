"""The methods that score tags, and Kennedy's reliable pairs."""
