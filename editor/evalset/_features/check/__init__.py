"""The checks that both the editor and `evalset check` run. `checker` lists them."""
