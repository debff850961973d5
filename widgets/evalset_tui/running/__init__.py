"""Running cases from the editor, and the screens that show what came of it."""
