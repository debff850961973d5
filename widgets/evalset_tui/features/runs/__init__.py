"""Running cases, and the pages that show the results."""
