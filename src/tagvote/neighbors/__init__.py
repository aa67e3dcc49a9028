"""Exact and approximate search for visual neighbours."""
