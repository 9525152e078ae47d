"""`relapse port` prints a case as a test in the style of PyTorch's own suite."""
