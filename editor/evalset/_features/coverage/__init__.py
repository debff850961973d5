"""What a set's cases exercise, and what they leave out."""
