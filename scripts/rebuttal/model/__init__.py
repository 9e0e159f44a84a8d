"""The nouns that every layer shares.

These modules spell out `Optional` and do not postpone annotations: `store/mapping.py` reads the
types at run time, and Python 3.9 cannot evaluate `X | None`.
"""
