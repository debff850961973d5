"""Typed views of a set, a case, an evaluator and an agent, the same for both formats."""
