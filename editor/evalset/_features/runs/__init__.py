"""Running cases with UiPath's runner, reading its results, and adopting an answer."""
