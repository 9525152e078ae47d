"""`relapse bisect` finds the build in which a bug came or went."""
