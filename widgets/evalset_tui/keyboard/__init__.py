"""From a key to its action: in the order typed, and as the user has mapped it."""
