"""The widgets of the editor screen."""
