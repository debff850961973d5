"""An app that leaves a crash to its caller."""

from textual.app import App


class QuietCrashApp(App[None]):
    """Keeps a crash for the caller. Textual would print all variables, even the user's set."""

    crash: Exception | None = None

    def _fatal_error(self) -> None:
        self.crash = self._exception
        self.panic()
