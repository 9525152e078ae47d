"""These are the passes. Each takes a program and proposes edits, and is named for their effect."""
