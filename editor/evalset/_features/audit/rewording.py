"""Right answers in other words. The changes are small, because they must keep the meaning.

Every answer that is scored costs time, so the changes are combined into two answers.
"""

import re
from collections.abc import Callable

from evalset._features.audit.answer import MadeUpAnswer, content_of
from evalset._features.audit.mutation import Mutation, MutationKind
from evalset._json.values import Json, JsonPath, get_at, set_at
from evalset._model.fact_derivation import MONTHS, NUMBER_WORDS

_EXTRA_SENTENCE = "Let me know if you need anything else."
_SENTENCE_ENDS = (".", "!", "?", "。", "！", "？")
_FEWEST_WORDS_IN_A_FIELD = 4
_ASKS_FOR_FIXED_WORDS = re.compile(
    r"\b(?:exactly|verbatim|word for word|nothing else|one (?:word|sentence)|plain text|no markdown"
    r"|(?:answer|reply|respond|say|return|output) (?:with )?(?:only|just)|translate|repeat)\b",
    re.IGNORECASE,
)
_CODE_OR_DATA = re.compile(r"^\s*[\[{<]|```")
# These words are rare in other languages.
_ENGLISH = re.compile(
    r"\b(?:the|your?|it|this|that|have|has been|with|and|can't|sorry|hello|thanks?|yes|what|how)\b",
    re.IGNORECASE,
)


def rewordings(right: MadeUpAnswer, request: str, *, is_chat: bool) -> list[Mutation]:
    """Reword a right answer. `request` is what the user asked, which may forbid that."""
    path = _prose_path(right.output)
    if path is None or _ASKS_FOR_FIXED_WORDS.search(request):
        return []
    text = get_at(right.output, path)
    # Only a chat's reply gets Markdown or another sentence. Other fields are read by programs.
    content = content_of(right.output)
    is_reply = path in content.texts or (is_chat and len(content.paths) == 1)

    other_words, other_format = text, text
    if _ENGLISH.search(text):
        other_words = in_other_sentences(text)
        other_format = with_other_number_formats(text)
        if is_reply:
            other_words = f"{other_words.rstrip()}\n\n{_EXTRA_SENTENCE}"
    if is_reply:
        other_format = with_other_markdown(other_format)
    if other_words == other_format == text:  # Nothing else applied, so drop the full stop.
        other_format = text.rstrip(".。")

    mutations = []
    for kind, new_text in (
        (MutationKind.OTHER_WORDS, other_words),
        (MutationKind.OTHER_FORMAT, other_format),
    ):
        if new_text != text:
            output = set_at(right.output, path, new_text)
            mutations.append(Mutation(kind, right._replace(output=output)))
    return mutations


def _prose_path(output: Json) -> JsonPath | None:
    """Find the reply's last text, or else the longest field that is written in sentences."""
    content = content_of(output)
    if content.texts:
        last = content.texts[-1]
        return last if _is_prose(get_at(output, last)) else None
    fields = [path for path in content.fields if is_prose_field(get_at(output, path))]
    return max(fields, key=lambda path: len(get_at(output, path)), default=None)


def _is_prose(value: Json) -> bool:
    """Tell whether it is a text for people, and not a label, a single value, JSON or code."""
    if not isinstance(value, str) or _CODE_OR_DATA.search(value):
        return False
    is_sentence = value.rstrip().endswith(_SENTENCE_ENDS) or len(value.split()) > 2
    return is_sentence and any(character.isalpha() for character in value)


def is_prose_field(value: Json) -> bool:
    """Tell whether a field holds sentences, and not a name, an address or a table."""
    if not (_is_prose(value) and value.rstrip().endswith(_SENTENCE_ENDS)):
        return False
    # Chinese and Japanese, which use "。", have no spaces to count words by.
    return len(value.split()) >= _FEWEST_WORDS_IN_A_FIELD or "。" in value


# Other sentences

_SAME_MEANING = {
    r"\b([Cc])an['’]t(?! (?:I|you|we|it|they|he|she)\b)": r"\1annot",
    r"\b(I|[Ww]e|[Yy]ou)['’]ve\b": r"\1 have",
    r"\b(I|[Ww]e|[Yy]ou|[Ii]t)['’]ll\b": r"\1 will",
    r"\bI['’]m\b": "I am",
    r"\b([Ww]e|[Yy]ou)['’]re\b": r"\1 are",
    r"\b(has|have) shipped(?=[.,!])": r"\1 been shipped",
    r"\b(I|[Ww]e) can(?= (?:help|check|start)\b)": r"\1 can certainly",
}
_LAST_PHRASE = (
    r"on (?:weekdays|weekends|[A-Z][a-z]+days?)|today|tomorrow|within \d+ (?:hours|days|weeks)"
)
# One short clause, which ends by saying when.
_SIMPLE_SENTENCE = re.compile(
    rf"(?:^|(?<=[.!?] ))(?P<first>The|Your|Our|It|We|You) (?P<rest>[\w :]{{1,60}}) "
    rf"(?P<when>{_LAST_PHRASE})\.(?= |$)"
)
# With one of these, moving the last phrase could change what it refers to.
_BINDS_LAST_PHRASE = re.compile(
    r"\b(?:and|or|but|if|not|no|only|that|which|to|because|except|than|until|by|from|for|of|as"
    r"|before|after|since|unless|when|even|also|said|says)\b"
)


def in_other_sentences(text: str) -> str:
    """Say the same in English sentences of another form. Quotations stay as they are."""
    text = _SIMPLE_SENTENCE.sub(_with_last_phrase_first, text)
    for pattern, replacement in _SAME_MEANING.items():
        text = _outside_quotations(text, pattern, replacement)
    return text


def _with_last_phrase_first(match: re.Match[str]) -> str:
    if _BINDS_LAST_PHRASE.search(match["rest"]):
        return match[0]
    when = match["when"]
    return f"{when[0].upper()}{when[1:]}, {match['first'].lower()} {match['rest']}."


_QUOTATION = re.compile(r"(`[^`]*`|\"[^\"]*\"|“[^”]*”|https?://\S+|\]\([^)]*\))")


def _outside_quotations(
    text: str, pattern: str, replacement: str | Callable[[re.Match[str]], str]
) -> str:
    """Work like `re.sub`, but leave quotations, code and links unchanged."""
    parts = _QUOTATION.split(text)  # The quotations are at the odd indexes.
    parts[::2] = [re.sub(pattern, replacement, part) for part in parts[::2]]
    return "".join(parts)


# Other formats


def with_other_markdown(text: str) -> str:
    """Remove all bold type. If there is none, make the first number or the first word bold."""
    plain = _outside_quotations(text, r"\*\*(\S(?:[^*\n]*\S)?)\*\*", r"\1")
    if plain != text:
        return plain
    if _QUOTATION.search(text) or "*" in text:  # Bold type could break these, so use a block quote.
        return f"> {text}" if "\n" not in text else text
    number = re.search(r"(?<= )[$€£]?\d(?:[\d,.:]*\d)?(?=[.,!]?(?:\s|$))", text)
    word = number or re.search(r"^\w+(?:['’]\w+)?(?=[\s,.!?:。、！？])", text)
    if word is None:
        return text
    return f"{text[: word.start()]}**{word[0]}**{text[word.end() :]}"


def with_other_number_formats(text: str) -> str:
    """Write amounts, small counts, times and dates in another way that is usual in English."""
    changes: dict[str, Callable[[re.Match[str]], str]] = {
        r"(?<=[$£])(\d{1,3}(?:,\d{3})+|[1-9]\d{0,8})(\.\d\d)?(?![,.]\d|\w| [mb]illion)": _amount,
        r"(?<=[a-z] )(?<!to )(?<!or )([2-9]) (?=(?:minutes|hours|days|weeks|months)\b)": _count,
        r"\b(at|until|by|before|after) (1[3-9]|2[0-3])(:[0-5]\d)(?=[.,]?(?: |$))(?! [pPhH])": _time,
        r"(?<= )(\d{4})-(0[1-9]|1[0-2])-(\d\d)(?=[.,]?(?: |$))": _date,
    }
    for pattern, change in changes.items():
        text = _outside_quotations(text, pattern, change)
    return text


def _amount(match: re.Match[str]) -> str:
    whole, cents = match.groups()
    other_whole = whole.replace(",", "") if "," in whole else f"{int(whole):,}"
    if cents is None:
        return f"{other_whole}.00"
    if cents == ".00":
        return other_whole
    return f"{other_whole}{cents}"


def _count(match: re.Match[str]) -> str:
    return f"{NUMBER_WORDS[int(match[1])]} "


def _time(match: re.Match[str]) -> str:
    preposition, hour, minutes = match.groups()
    return f"{preposition} {int(hour) - 12}{minutes} pm"


def _date(match: re.Match[str]) -> str:
    year, month, day = map(int, match.groups())
    return f"{MONTHS[month - 1]} {day}, {year}"
