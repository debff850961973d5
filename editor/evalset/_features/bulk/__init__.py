"""Changes to many cases at once. Each is worked out first, so that it can be previewed."""
