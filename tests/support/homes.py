"""Keeps tests away from the user's own files, clipboard and keys."""

import os

import pyperclip


def use_private_home(home, monkeypatch):
    for kind in ("CONFIG", "DATA", "STATE", "CACHE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    for name in ("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(home))
    for name, refusal in zip(("copy", "paste"), pyperclip.init_no_clipboard(), strict=True):
        monkeypatch.setattr(pyperclip, name, refusal)
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "VISUAL", "EDITOR", "NO_COLOR", "GIT_EXEC_PATH"):
        monkeypatch.delenv(name, raising=False)
    for name in list(os.environ):  # nor reaches a real model with the user's key
        if name.startswith(
            ("OPENAI_", "AZURE_", "UIPATH_URL", "UIPATH_ACCESS_TOKEN", "UIPATH_LLM_")
        ):
            monkeypatch.delenv(name)
