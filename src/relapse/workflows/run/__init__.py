"""`relapse run` hands the installed cases to pytest, and this package gives each its verdict."""
