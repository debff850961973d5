"""Reads and writes the system clipboard, where there is one."""


def copy(text: str) -> bool:
    """Copy text to the clipboard. Return whether that worked."""
    import pyperclip

    try:
        pyperclip.copy(text)
    except (pyperclip.PyperclipException, OSError):
        return False
    return True


def paste() -> str | None:
    """Return the clipboard's text, or None if it cannot be read."""
    import pyperclip

    try:
        return pyperclip.paste()
    except (pyperclip.PyperclipException, OSError):
        return None
