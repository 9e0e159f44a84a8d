"""Is this change ready?"""
