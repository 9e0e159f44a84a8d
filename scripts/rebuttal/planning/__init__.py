"""`/implement`: two planners, and the checks on their plan."""
