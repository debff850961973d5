"""Talking to the agent, and keeping its replies as cases."""
