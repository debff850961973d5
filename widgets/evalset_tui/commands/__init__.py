"""What the user can ask for. Each module lists its own in `ACTIONS`."""
