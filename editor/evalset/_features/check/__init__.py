"""One rule set for the editor and for `evalset check`. `checker` lists the checks it runs."""
