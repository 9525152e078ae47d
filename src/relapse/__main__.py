import sys
from pathlib import Path

from relapse.cli.main import main

# `python -m` puts the current folder first, and that may be a PyTorch clone that was never built.
if sys.path[0] == str(Path.cwd()):
    del sys.path[0]
main()
