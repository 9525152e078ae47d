"""Run one thing on one build, in a process of its own, and say what happened."""
