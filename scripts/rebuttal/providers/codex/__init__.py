"""Codex as a provider."""
