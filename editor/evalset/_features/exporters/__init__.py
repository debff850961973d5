"""A set as OpenAI chat messages or as Markdown."""
