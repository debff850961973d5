"""Running cases with UiPath's own runner, reading its results, and adopting an answer."""
