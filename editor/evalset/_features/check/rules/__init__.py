"""One module for each group of checks. `checker` lists them."""
