"""`relapse builds` lists and removes the builds of torch that Relapse has installed."""
