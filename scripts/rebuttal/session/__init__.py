"""Carries out the moves of every protocol, in a detached worker."""
