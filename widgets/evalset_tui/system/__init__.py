"""Other programs on the user's machine: the clipboard and their own editor."""
