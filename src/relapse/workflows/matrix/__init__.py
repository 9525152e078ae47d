"""`relapse matrix` measures tests on several builds, and lays the results out as a grid."""
