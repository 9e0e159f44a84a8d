"""Sessions as append-only logs of events in SQLite, and the locks that show who works on them."""
