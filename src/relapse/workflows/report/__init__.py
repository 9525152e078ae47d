"""`relapse report` joins results files, and renders them as a table or a page."""
