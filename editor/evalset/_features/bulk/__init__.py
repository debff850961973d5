"""Changes to many cases at once. Each is computed first, so that it can be previewed."""
