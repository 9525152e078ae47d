"""`relapse diff` says what changes between two builds."""
