"""Calls to a language model: where they go, one validated call, and UiPath's judges on it."""
