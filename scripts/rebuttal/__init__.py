"""Rebuttal: two vendors' models argue, and this package keeps the score."""
