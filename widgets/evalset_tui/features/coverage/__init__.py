"""What the cases cover."""
