"""Loopback stand-ins for both vendors' APIs. They forward nothing."""
