"""Readers that turn any source into one collection of photos, tags and owners."""
