"""Each module here has one group of checks. `checker` lists the modules."""
