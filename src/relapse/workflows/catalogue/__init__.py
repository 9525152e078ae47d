"""`relapse catalogue` writes the table of all cases."""
