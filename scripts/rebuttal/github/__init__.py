"""A review on a pull request, and as SARIF."""
