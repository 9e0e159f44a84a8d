"""Rounds between two sides, and the judge."""
