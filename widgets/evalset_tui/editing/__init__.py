"""Editing cases: rows, conversations, composing and forms."""
