"""A session as text, Markdown or HTML. Each is a view of the log."""
