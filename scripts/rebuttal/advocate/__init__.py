"""The devil's advocate."""
