"""Markdown: meeting notes as people write them, and the readable export."""
