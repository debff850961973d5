"""The tab for evaluators and their criteria."""
