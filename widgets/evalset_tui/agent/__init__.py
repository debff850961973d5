"""What the screen knows of the agent, and completing names from it."""
