"""Find a phrase in an answer as a reader would: by its words, and by the value of its numbers.

This source is also copied into the Key facts evaluator, so it imports only the standard library.
"""

import html
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple


class Token(NamedTuple):
    """A word, a number, a symbol, or one letter of a script that is written without spaces."""

    value: str  # the same for every way to write it
    start: int  # in the original text
    end: int
    starts_clause: bool  # a comma or the end of a sentence comes before it


def find_phrase(phrase: str, text: str) -> list[range]:
    """Return each place where the text says the phrase."""
    wanted = tokenize(phrase)
    places = _find_tokens(wanted, tokenize(text))
    if not places and _ADDRESS.search(phrase):
        # A reader does not see where a link leads, so only an address is looked for there.
        for link in _LINK_END.finditer(text):
            if _find_tokens(wanted, tokenize(link["target"])):
                places.append(range(*link.span("target")))
    return places


def _find_tokens(wanted: tuple[Token, ...], tokens: tuple[Token, ...]) -> list[range]:
    if not wanted:
        return []
    places = []
    for position in range(len(tokens) - len(wanted) + 1):
        if tokens[position].value != wanted[0].value:
            continue
        found = tokens[position : position + len(wanted)]
        if all(map(_continues_phrase, wanted[1:], found[1:])):
            places.append(range(found[0].start, found[-1].end))
    return places


def _continues_phrase(wanted: Token, found: Token) -> bool:
    """Compare two tokens. "No, refunds are free" does not say "no refunds"."""
    return wanted.value == found.value and (wanted.starts_clause or not found.starts_clause)


# Splitting a text into tokens

_ADDRESS = re.compile(r"\w[./@]\w*[^\W\d]")
# This pattern is matched against the shapes of the characters: see `_shape`.
_TOKEN_SHAPE = re.compile(
    r"""
      (?P<date> 0000-00-00(?!0) )
    | (?P<code> 0+a+0[a0]* )
    | (?P<number> 0+(?:[.,:/'^]0+)* | (?<![^ $(-])\.0+ )
    | (?P<word> a[a0]*(?:_+[a0]+|(?<=0)\.0+)*(?:\#(?![a0]))? | um* | c+ | [$s] )
    """,
    re.VERBOSE,
)
_ONES = "one|two|three|four|five|six|seven|eight|nine"
# Spellings that would be split wrongly, each with the shape that its characters get instead.
_RESHAPED = (
    (re.compile(r"\b[a-z]+n't\b"), "a"),  # "can't" does not say "can"
    (re.compile(r"\b(?:twen|thir|for|fif|six|seven|eigh|nine)ty-(?:" + _ONES + r")\b"), "a"),
    (re.compile(r"\bnon-(?=[a-z])"), "a"),  # "non-refundable" does not say "refundable"
    (re.compile(r"(?:(?<=\d)|(?<=\d ))[ap]\.m\b"), "a"),
    (re.compile(r"(?<=\d{4}-\d\d-\d\d)t(?=\d\d:)"), " "),
    (re.compile(r"\b(?:usd|eur|gbp|chf|jpy|inr|cad|aud|cny)(?=\d)"), "c"),
)
_CLAUSE_END = re.compile(r"[,;!?。、،؛؟।]|\.\W{0,3}\s")
_ABBREVIATION = re.compile(
    r"mrs?|ms|dr|st|approx|[ap]m|jan|feb|mar|apr|ju[nl]|aug|sept?|oct|nov|dec"
)
# A hyphen is a minus sign unless it joins two things, as in "3-5", "5%-8%" and "ORD-1042".
_MINUS_SHAPE = re.compile(r"(?:^|[ (\[=:|\"']|(?<!0)[$u])-\$?$")


@lru_cache(maxsize=256)
def tokenize(text: str) -> tuple[Token, ...]:
    """Split a text into tokens, leaving out Markdown, spacing and punctuation."""
    plain, origins = _plain_text(text)
    shapes = _shapes(plain)
    tokens: list[Token] = []
    previous_end = 0
    for match in _TOKEN_SHAPE.finditer(shapes):
        start, end = match.span()
        starts_clause = _ends_clause(plain[previous_end:start], tokens)
        previous_end = end
        for value, offset, length in _values(match, plain, shapes):
            first, last = origins[start + offset], origins[start + offset + length - 1]
            tokens.append(Token(value, first.start, last.stop, starts_clause))
    return tuple(tokens)


def _shapes(plain: str) -> str:
    shapes = list(map(_shape, plain))
    for pattern, shape in _RESHAPED:
        for match in pattern.finditer(plain):
            shapes[match.start() : match.end()] = shape * len(match[0])
    return "".join(shapes)


def _ends_clause(gap: str, before: list[Token]) -> bool:
    if before and _ABBREVIATION.fullmatch(before[-1].value):
        gap = gap.removeprefix(".")
    return _CLAUSE_END.search(gap) is not None


class _Piece(NamedTuple):
    value: str
    offset: int  # within the match
    length: int


def _values(match: re.Match[str], plain: str, shapes: str) -> list[_Piece]:
    """Return the values in a match. There are several only in a list such as "1,2,3"."""
    written = plain[match.start() : match.end()]
    if written == "cannot":
        return [_Piece("can't", 0, len(written))]
    if match.lastgroup != "number":
        is_rejoined = written in ("a.m", "p.m") or written.startswith("non-")
        return [_Piece(re.sub(r"[.-]", "", written) if is_rejoined else written, 0, len(written))]

    value = _number_value(written)
    if value is None:
        parts = re.finditer(r"[^,]+", written)
        return [_Piece(_number_value(p[0]) or p[0], p.start(), len(p[0])) for p in parts]
    has_minus = _MINUS_SHAPE.search(shapes, max(0, match.start() - 3), match.start())
    if has_minus and value != "0" and ":" not in value:
        value = f"-{value}"
    return [_Piece(value, 0, len(written))]


# The value of a number

_THIN_SPACE = "\u202f"
# The first that fits gives a number's whole part and its fraction.
_NUMBER_STYLES = (
    re.compile(r"(\d*)(?:\.(\d+))?"),  # 1250.5
    re.compile(r"([1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+)(?:\.(\d+))?"),  # 1,250.5 and 1,25,000
    re.compile(rf"([1-9]\d{{0,2}}(?:['{_THIN_SPACE}]\d{{3}})+)(?:[.,](\d+))?"),  # 1'250.5
    re.compile(r"([1-9]\d{0,2}(?:\.\d{3})+),(\d+)"),  # 1.250,5
    re.compile(r"([1-9]\d{0,2}(?:\.\d{3}){2,})()"),  # 1.250.000
    re.compile(r"(\d+),(\d{1,2})"),  # 12,50
)


def _number_value(written: str) -> str | None:
    """Spell a number in one standard way. Return None for a list of numbers."""
    if re.fullmatch(r"0\d\d+", written):
        return written  # a code, such as 007
    for style in _NUMBER_STYLES:
        match = style.fullmatch(written)
        if match:
            whole = re.sub(r"\D", "", match[1]).lstrip("0") or "0"
            fraction = (match[2] or "").rstrip("0")
            return f"{whole}.{fraction}" if fraction else whole
    if "," in written:
        return None
    # A time, a date, a fraction or a version is one value: "21:30" does not say "30".
    if re.fullmatch(r"\d\d?:\d\d:00", written):
        written = written.removesuffix(":00")
    return re.sub(r"(?<![\d:])0(?=\d)", "", written)


# Characters and Markdown

_LINK_END = re.compile(r"\]\((?P<target>(?:[^()\s]|\([^()\s]*\))*)(?: \"[^\"\n]*\")?\)")
_MARKUP = re.compile(
    rf"""
      (?P<entity> &\#?\w{{1,10}}; )
    | (?P<numbering> ^[ \t>\#*_]*(?P<item>\d{{1,2}})[.)][*_]*[ \t]+(?=\S) )
    | (?P<space> ^[ \t]*>[ \t>]*(?=\D) | </?(?i:br|p|li|ul|ol|td|th|tr|div)[ ]?/?>
               | (?<=\d)\*(?=\d) | \[\^\w+\] )
    | (?P<hidden> [*`]+ | ~~ | \\(?=[!-/:-@\[-`{{-~]) | \]\[\w*\]
                | </?(?i:b|i|u|em|strong|code|span|mark|a)(?:[ ][^<>\n]*)?>
                | {_LINK_END.pattern.replace(" ", "[ ]")} )
    """,
    re.VERBOSE | re.MULTILINE,
)
_SAME_CHARACTERS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc\u00b4", "'")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | dict.fromkeys("\u00a0\u2009\u202f", _THIN_SPACE)
    | {"\u066b": ".", "\u066c": ",", "\u066a": "%"}
)
_UNSPACED_SCRIPTS = (
    *("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"),
    "HANGUL",  # it has spaces, but endings are joined to its words
)


def _plain_text(text: str) -> tuple[str, list[range]]:
    """Return the text in lower case and without Markdown, and where each character came from."""
    pieces: list[tuple[str, range]] = []
    position = 0
    item_numbers = {0}
    for match in _MARKUP.finditer(text):
        if match["numbering"]:
            if int(match["item"]) - 1 not in item_numbers:
                continue  # a sentence that starts with a number
            item_numbers.add(int(match["item"]))
        pieces += _characters(text, position, match.start())
        position = match.end()
        if match["entity"]:
            pieces.append((_fold(html.unescape(match[0])), range(*match.span())))
        elif not match["hidden"]:
            pieces.append((" ", range(*match.span())))
    pieces += _characters(text, position, len(text))

    plain = "".join(piece for piece, _ in pieces)
    origins = [origin for piece, origin in pieces for _ in piece]
    # A space that does not break separates thousands, and otherwise words.
    plain = re.sub(rf"(?<!\d){_THIN_SPACE}|{_THIN_SPACE}(?!\d{{3}}(?!\d))", " ", plain)
    return plain, origins


def _characters(text: str, start: int, end: int) -> list[tuple[str, range]]:
    """Fold each character together with its accents."""
    pieces = []
    first = start
    for position in range(start + 1, end + 1):
        if position == end or not _joins_previous(text[position]):
            pieces.append((_fold(text[first:position]), range(first, position)))
            first = position
    return pieces


@lru_cache(maxsize=4096)
def _joins_previous(character: str) -> bool:
    is_hangul_part = "\u1160" <= character <= "\u11ff"
    is_voicing_mark = character in "\uff9e\uff9f"
    return is_hangul_part or is_voicing_mark or unicodedata.category(character).startswith("M")


@lru_cache(maxsize=4096)
def _fold(written: str) -> str:
    """Return one spelling for a character in any case and any Unicode form."""
    written = re.sub("[\ufe00-\ufe0f]", "", written.translate(_SAME_CHARACTERS))
    if not written or written == _THIN_SPACE:
        return written
    category = unicodedata.category(written[0])
    if category == "Cf":  # invisible
        return ""
    if category == "No":  # "30²" must not become "302"
        return written
    if category == "Nd":
        return str(unicodedata.digit(written[0]))
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", written).casefold())
    folded = folded.replace("i\u0307", "i").replace("\u0131", "i")  # Turkish has two more
    return f" {folded} " if category == "So" else folded


@lru_cache(maxsize=4096)
def _shape(character: str) -> str:
    """Name a character's role.

    "a" is a letter, "0" a digit, "u" a letter of a script without spaces, "m" a mark on such a
    letter, "$" a currency sign, "s" another symbol, and "^" a space between thousands.
    Punctuation stands for itself.
    """
    category = unicodedata.category(character)
    if character == _THIN_SPACE:
        return "^"
    if character.isspace() or character in "~^":
        return " "
    if category == "Nd":
        return "0"
    if category[0] in "LM":
        if not unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
            return "a"
        return "u" if category[0] == "L" else "m"
    if category == "Sc":
        return "$"
    is_symbol = category[0] in "SN" or character in "%&@"
    return "s" if is_symbol and character != "|" else character
