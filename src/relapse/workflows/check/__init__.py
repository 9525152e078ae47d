"""`relapse check` says whether a bug is in a build."""
