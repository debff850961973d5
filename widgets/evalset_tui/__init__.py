"""The evalset screen. Private: start it with the `evalset` command."""
