"""`relapse watch` runs a program once, for real, and checks its graphs as it goes."""
