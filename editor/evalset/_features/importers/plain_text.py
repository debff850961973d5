"""Chats typed or copied as text, each turn starting with a label like `User:`."""

import re
import textwrap
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.notes import Notes
from evalset._features.importers.chat import SYSTEM_PROMPT, Chat, Source
from evalset._features.importers.own_text import USE_APPLY
from evalset._model.messages import AGENT, USER, ChatMessage

_SYSTEM = "system"
_ROLES = {
    **dict.fromkeys(("user", "human", "customer", "you"), USER),
    **dict.fromkeys(("agent", "assistant", "ai", "bot", "chatgpt", "claude"), AGENT),
    _SYSTEM: _SYSTEM,
}
_SPEAKER = rf"(\*\*|__|)(?P<speaker>{'|'.join(_ROLES)})(?: said)?"
# A label such as "User:" or "**User:**", perhaps with a time before or after the name.
_LABEL = re.compile(
    rf"\s{{0,3}}(?:\[[\d\s:./,apm-]+\]\s*)?{_SPEAKER}"
    r"(?:\s?[(\[][\d\s:./,apm-]+[)\]])?\s?(?:[:：]\1|\1[:：])\s*",
    re.IGNORECASE | re.ASCII,
)
# Chats that were saved as Markdown name each speaker in a heading or a bold line.
_LABEL_LINE = re.compile(
    rf"(?:#{{1,6}}\s+|(?=\*\*|__)){_SPEAKER}:?\1:?\s*$", re.IGNORECASE | re.ASCII
)
_OTHER_SPEAKER = re.compile(
    r"\s{0,3}((?:tool|function)(?: call| result)?|(?:user|agent|assistant) \([^()]{1,30}\)):",
    re.IGNORECASE,
)
# As `evalset show` writes a tool call. Without the indent, it may be an ordinary line.
_SHOWN_CALL = re.compile(r"\s+call: [A-Za-z_][\w -]*|\s*(with|gave): \{.*|call: [A-Za-z]\w*_\w+\s*")
_ANY_LABEL = re.compile(r"\s*(?:\[[^\]]{1,30}\]\s*)?[*_]{0,2}(?P<name>\w+(?: \w+)?)[*_]{0,2}[:：]")
# These also start ordinary lines, so they are labels only if their side has no other.
_JOB_TITLES = {
    USER: ("client", "caller", "guest", "visitor"),
    AGENT: ("support", "operator", "advisor", "chatbot", "copilot", "gemini"),
}
_RULE = re.compile(r"\s*(-{3,}|={3,})\s*")  # a horizontal rule, such as "---"
_HEADING = re.compile(r"#{1,6}\s+(.*)")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})[^`]*")


class _SpeakerBlock(NamedTuple):
    line: int
    role: str  # empty for what comes before the first label
    lines: list[str]
    new_chat_name: str | None  # None if it continues a chat, and "" if its new chat has no name


def first_label_lines(text: str) -> dict[str, int]:
    """Return the line on which each side first speaks."""
    lines = text.split("\n")
    return _first_lines(lines, _label_style(lines))


def _first_lines(lines: list[str], style: re.Pattern[str]) -> dict[str, int]:
    first: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        label = _match_label(line.lstrip(), style)
        if label is None:
            continue
        role = _ROLES[label["speaker"].lower()]
        if role != _SYSTEM:
            first.setdefault(role, number)
        if len(first) == 2:
            break
    return first


def _label_style(lines: list[str]) -> re.Pattern[str]:
    """Choose the style in which both sides speak first. Labels in the other style are text."""

    def second_speaker_line(style: re.Pattern[str]) -> int:
        first = _first_lines(lines, style)
        return max(first.values()) if len(first) == 2 else len(lines) + 1

    return min((_LABEL, _LABEL_LINE), key=second_speaker_line)


def _match_label(line: str, style: re.Pattern[str]) -> re.Match[str] | None:
    return style.match(line[:80].replace("\u00a0", " "))


def read(text: str, name: str) -> Source | None:
    labels = first_label_lines(text)
    if not labels:
        return None
    notes = Notes()
    if len(labels) == 1:
        text = _label_other_side(text, AGENT if USER in labels else USER, notes)
    chats: list[Chat] = []
    lines = textwrap.dedent(text).split("\n")
    for block in _BlockSplitter(lines, notes).blocks():
        body = "\n".join(block.lines).strip()
        if block.new_chat_name is not None:
            chats.append(Chat(notes, block.line, block.new_chat_name))
        if block.role == _SYSTEM:
            notes.add(block.line, f"{SYSTEM_PROMPT} is left out")
        elif block.role == AGENT and not body:
            notes.add(block.line, "an answer without text is left out")
        elif block.role:
            chats[-1].place = block.line
            chats[-1].add(ChatMessage(block.role, (body,)))
        elif body:
            notes.add(1, "the text before the first label is left out")
    return Source(name, "plain text", notes, chats)


def _label_other_side(text: str, role: str, notes: Notes) -> str:
    """Find the unknown name that the side `role` uses as its label, and replace it by `role`.

    That name is a job title, or it alternates with the known label of the other side.
    """
    lines = text.split("\n")
    known: list[int] = []
    lines_by_name: dict[str, list[int]] = {}
    for at, line in enumerate(lines):
        if _match_label(line, _LABEL):
            known.append(at)
        elif match := _ANY_LABEL.match(line):
            lines_by_name.setdefault(match["name"], []).append(at)
    for name, places in lines_by_name.items():
        # Gap N comes after the Nth known label. The name must be in every gap between two labels.
        gaps = {bisect(known, at) for at in places}
        takes_turns = len(gaps) > 1 and gaps >= set(range(1, len(known)))
        if takes_turns or name.lower() in _JOB_TITLES[role]:
            notes.add(places[0] + 1, f'"{name}:" is read as the {role}')
            for at in places:
                lines[at] = lines[at].replace(name, role, 1)
            break
    return "\n".join(lines)


class _BlockSplitter:
    """Splits lines into a block for each turn. Labels inside a code fence are only text."""

    def __init__(self, lines: list[str], notes: Notes) -> None:
        self._lines = lines
        self._notes = notes
        self._style = _label_style(lines)
        self._block = _SpeakerBlock(line=1, role="", lines=[], new_chat_name=None)
        self._speakers: dict[str, str] = {}  # the name that each role has in this chat
        self._rules_separate_turns = False
        self._fence = ""  # the marks that opened the current code block
        self._fence_line = 0

    def blocks(self) -> Iterator[_SpeakerBlock]:
        for number, line in enumerate(self._lines, 1):
            label = None if self._fence else _match_label(line, self._style)
            if label:
                finished = self._start_block(label["speaker"], number)
                if finished:
                    yield finished
                    line = line[label.end() :]
            elif not self._fence:
                self._check_text_line(line, number)
            self._block.lines.append(line)
            self._track_fence(line, number)
        self._check_fence_closed()
        last = self._block
        end, heading = _trailing_divider(last)
        # No chat follows, so a heading at the end is part of the text.
        yield last if heading else last._replace(lines=last.lines[:end])

    def _start_block(self, speaker: str, number: int) -> _SpeakerBlock | None:
        """Start a block and return the finished one, or return None if this label is only text.

        Each side keeps the label it began with, so "Customer: Ann" in an answer is only text.
        """
        previous = self._block
        name = speaker.lower()
        role = _ROLES[name]
        end, new_chat_name = _trailing_divider(previous)
        follows_rule = previous.role and new_chat_name == ""
        if follows_rule:
            # After a rule between a question and its answer, rules do not start chats.
            if previous.role == USER and role == AGENT:
                self._rules_separate_turns = True
            if self._rules_separate_turns:
                new_chat_name = None
        if new_chat_name is not None:
            self._speakers = {}
        elif role == _SYSTEM or self._speakers.get(role, name) != name:
            self._note_as_text(speaker, number)
            return None
        self._speakers[role] = name
        self._block = _SpeakerBlock(line=number, role=role, lines=[], new_chat_name=new_chat_name)
        return previous._replace(lines=previous.lines[:end])

    def _check_text_line(self, line: str, number: int) -> None:
        """Report a line that looks like a tool call or like another speaker's turn."""
        if not self._block.role:
            return
        if self._block.role == AGENT and _SHOWN_CALL.fullmatch(line):
            cause = "this tool call would be read as the agent's words"
            raise EvalSetError(f"{cause}; {USE_APPLY}", line=number)
        if other := _OTHER_SPEAKER.match(line):
            self._note_as_text(other[1], number)

    def _note_as_text(self, speaker: str, number: int) -> None:
        self._notes.add(number, f'"{speaker}:" is read as text, and not as a new turn')

    def _track_fence(self, line: str, number: int) -> None:
        match = _FENCE.fullmatch(line)
        if not match or not self._block.role:
            return
        marks = match[1]
        if not self._fence:
            self._fence, self._fence_line = marks, number
        elif marks.startswith(self._fence) and line.strip() == marks:
            self._fence = ""

    def _check_fence_closed(self) -> None:
        if not self._fence:
            return
        if any(_match_label(line, self._style) for line in self._lines[self._fence_line :]):
            message = "this code block is never closed, so the turns after it would be part of it"
            raise EvalSetError(message, line=self._fence_line)


def _trailing_divider(block: _SpeakerBlock) -> tuple[int, str | None]:
    """Find a rule, a heading or both at the end of a block.

    Return where the block's text ends, and the name of the chat that starts after it. The name is
    "" for a chat without a heading, and None if no chat starts.
    """
    lines = block.lines
    end = len(lines)
    name = None if block.role else ""  # the first label always starts a chat
    first = 1 if block.role else 0  # the line of a label is never a divider
    filled = [at for at in range(first, end) if lines[at].strip()]
    heading = _HEADING.fullmatch(lines[filled[-1]]) if filled else None
    if heading:
        end = filled.pop()
        name = heading[1].strip()
    if filled and _RULE.fullmatch(lines[filled[-1]]):
        end = filled.pop()
        name = name or ""
    return end, name
