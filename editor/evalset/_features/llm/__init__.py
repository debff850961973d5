"""Calls to a language model: where they go, and one call that returns a validated value."""
