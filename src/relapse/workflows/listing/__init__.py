"""`relapse list` finds cases."""
