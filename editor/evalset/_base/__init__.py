"""Helpers for every layer: errors, safe text, diffs, settings, signals and file I/O."""
