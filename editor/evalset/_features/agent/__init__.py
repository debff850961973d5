"""What is known of the agent, and the forms that follow from it."""
