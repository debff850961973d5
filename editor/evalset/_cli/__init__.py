"""The `evalset` command: one module for each subcommand."""
