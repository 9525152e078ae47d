"""`relapse show` tells all that is known of one case."""
