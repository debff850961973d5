"""Generic widgets and dialogs. They know nothing about the open set."""
