"""Recording cases by talking to the agent."""
