"""Evaluator files, and attaching them to a set."""
