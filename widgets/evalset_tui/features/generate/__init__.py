"""Drafting cases with a language model, and reviewing the drafts."""
