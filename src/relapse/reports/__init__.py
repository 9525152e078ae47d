"""Render results and findings as text, Markdown or HTML."""
