"""Drawing lines of text, at a cost that follows what is on screen."""
