"""A real git repository in a temporary folder."""

import os
import shutil
import subprocess

import pytest


class Repository:
    def __init__(self, root):
        if not shutil.which("git"):
            pytest.skip("needs git")
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self.git("init", "--initial-branch=main")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.invalid")

    def run(self, *words):
        """The exit code and all the output of a program that is started in it."""
        done = self._start(words)
        return done.returncode, done.stdout + done.stderr

    def git(self, *words):
        done = self._start(["git", *words])
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--message=Change")

    def _start(self, words):
        env = {**os.environ, "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.run(words, cwd=self.root, env=env, capture_output=True, encoding="utf-8")
