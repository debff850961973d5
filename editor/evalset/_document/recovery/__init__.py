"""Unsaved edits, kept outside the set so that they survive a crash."""
