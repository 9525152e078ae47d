"""`relapse add` turns a report into a case.

sources     the code blocks of a script, a Markdown file or `gh issue view --json`
near_misses the smallest changes that make the bug vanish, as arguments of the repro
files       the text of the repro and its test module, and where they go
drafting    runs the draft as the suite would, and declares what it saw
"""
