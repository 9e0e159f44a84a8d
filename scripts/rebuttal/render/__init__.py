"""A session as text, Markdown, HTML or findings for GitHub. Each is a view of the log."""
