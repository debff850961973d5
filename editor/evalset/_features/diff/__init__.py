"""Differences in meaning between two versions of a set, and reverting them."""
