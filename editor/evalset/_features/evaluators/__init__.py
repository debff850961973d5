"""Evaluator files, attaching them to a set, and each case's criteria for them."""
