"""Evaluator files, attaching them to a set, and what each case gives them."""
