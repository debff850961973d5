"""Reads and writes the system clipboard, where there is one."""


def copy(text: str) -> bool:
    """Return False if the text could not be copied."""
    import pyperclip

    try:
        pyperclip.copy(text)
    except (pyperclip.PyperclipException, OSError):
        return False
    return True


def paste() -> str | None:
    """Return None if the clipboard cannot be read."""
    import pyperclip

    try:
        return pyperclip.paste()
    except (pyperclip.PyperclipException, OSError):
        return None
