"""Claude Code as a provider."""
