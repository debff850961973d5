"""The project around a set: its agent, its other sets and its evaluator files."""
