"""Keep text that will be written later: first in memory, and then in a temporary file."""

import os
from collections.abc import Iterator
from typing import IO

from evalset._json.tree import Node

IN_MEMORY = 16 << 20


class Spool:
    """A store for the text of nodes. The nodes can be read until the spool is closed."""

    def __init__(self) -> None:
        self._memory_left = IN_MEMORY
        self._file: IO[bytes] | None = None

    def keep(self, text: str) -> Node:
        """Store the text, and return a node that reads it."""
        self._memory_left -= len(text)
        if self._memory_left >= 0:
            return Node(text)
        data = text.encode()
        try:
            if self._file is None:
                from tempfile import TemporaryFile

                self._file = TemporaryFile(buffering=0)  # noqa: SIM115
            start = self._file.seek(0, os.SEEK_END)
            if self._file.write(data) == len(data):
                return _Spooled(self._file, start, len(data))
        except OSError:
            pass
        return Node(text)  # the disk is full, so use memory

    def close(self) -> None:
        if self._file is not None:
            self._file.close()


class _Spooled(Node):
    __slots__ = ("_file", "_size", "_start")

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        super().__init__("")
        self._file, self._start, self._size = file, start, size

    @property
    def text(self) -> str:
        self._file.seek(self._start)
        return self._file.read(self._size).decode()

    def chunks(self) -> Iterator[str]:
        yield self.text
