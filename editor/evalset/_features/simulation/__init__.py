"""Simulated tools and generated inputs, which the two formats keep in different keys."""
