"""Unsaved edits, kept outside the set so that they outlive the editor."""
