"""Records cases while the user talks to the agent."""
