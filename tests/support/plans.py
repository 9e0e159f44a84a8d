"""A plan that passes every check, in a project that has pages.py."""

ARCHITECTURE = """# Architecture

## Requirements
- R1: The last page is counted.
- R2: A test shows it.
- R3: Page sizes are configurable.
"""
RESOLUTION = """# Debate

## Disagreements
### D1 Where to round
Conservative: in last_page.
Resolution: in last_page, since every caller needs it.

### D2 Whether to add a setting
Resolution: not now.

## Blind spots
Empty lists, caught by the conservative planner.
"""
PLAN = """# Plan

### S1 Round up
Covers: R1
After: none
Files: pages.py
Verify: python3 -c "import pages"

### S2 Test it
Covers: R1, R2
After: S1
Files: pages.py, tests/test_pages.py (new)
Verify: pytest tests/test_pages.py

Dropped: R3 (nobody has asked for it)

## Assumptions
Sizes are positive.

## Rollback
Revert the commit.
"""
