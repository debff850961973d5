"""Differences of meaning between two versions of a set, in either format, and undoing them."""
