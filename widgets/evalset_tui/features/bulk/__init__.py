"""Changes to many cases at once."""
