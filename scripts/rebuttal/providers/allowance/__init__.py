"""How much each subscription has left, and which provider should take the next turn."""
