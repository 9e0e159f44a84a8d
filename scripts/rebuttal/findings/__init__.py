"""The ledger of findings: raising, merging, rulings and quotations."""
