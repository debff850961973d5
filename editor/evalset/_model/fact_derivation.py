"""Chooses the key facts of an expected answer: those that a right answer has in any wording."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TypeAlias

from evalset._json.values import ABSENT, Json, JsonObject
from evalset._model.case_view import CaseView
from evalset._model.key_facts import Fact, MakeCall, NotSay, Say, is_said, plain_values
from evalset._model.messages import USER, Call
from evalset._model.phrase_search import tokenize
from evalset._model.tool_names import tool_key


def derive_facts(view: CaseView, calls: Sequence[Call] = ()) -> list[Fact]:
    """Derive facts to start from: the expected answer's values, and its calls without free text.

    Pass `calls` if the case has no expected response that contains them.
    """
    request = [view.prompt.message.text] if view.prompt else list(plain_values(view.inputs))
    earlier = [turn.message.text for turn in view.history if turn.message.role == USER]

    all_values: list[Say] = []
    for text in _final_texts(view):
        all_values += values_in(text)
    values = list(dict.fromkeys(all_values))  # This drops repeated values.
    required = [fact for fact in values if not _is_given_by_user(fact, request, earlier)]
    facts: list[Fact] = [*required, *_forbidden_evening_times(required, values)]

    for call in calls or view.expected_calls:
        if call.name.strip():
            arguments = _fixed_arguments(call.arguments, request + earlier)
            facts.append(MakeCall(tool_key(call.name), arguments))
    return facts


def _forbidden_evening_times(required: list[Say], expected: list[Say]) -> list[NotSay]:
    """Forbid "9:30 pm" if 9:30 in the morning is required, since "09:30" would accept it."""
    spellings: set[tuple[str, ...]] = set()
    for fact in expected:
        spellings.update(map(_token_values, fact.phrases))
    forbidden = []
    for fact in required:
        if _MORNING_TIME.fullmatch(fact.phrases[0]):
            hour, minute = _hour_and_minute(fact.phrases[0])
            evening = f"{hour or 12}:{minute:02} pm"
            if _token_values(evening) not in spellings:
                forbidden.append(NotSay((evening,)))
    return forbidden


def _final_texts(view: CaseView) -> list[str]:
    """List the texts that end the expected answer.

    What the agent says before a call is left out, because most frameworks do not return it.
    """
    if not view.expected:
        return [] if view.is_conversation else list(plain_values(view.output.value))
    spoken = [turn.message for turn in view.expected if turn.message.text.strip()]
    final: list[str] = []
    for message in reversed(spoken):
        if final and message.calls:
            break
        final.insert(0, message.text)
    return final


def _is_given_by_user(fact: Say, request: list[str], earlier: list[str]) -> bool:
    """Whether the user gave this value. A right answer often does not repeat it."""
    if any(is_said(phrase, request) for phrase in fact.phrases):
        return True
    # In earlier turns, look only for ids, because a small number may be the same by chance.
    is_id = len(fact.phrases) == 1 and re.search(r"\d{4}|[A-Za-z]", fact.phrases[0]) is not None
    return is_id and is_said(fact.phrases[0], earlier)


# Values in a text

MONTHS = (
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
)
_ONES = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TEENS = ("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")


def _number_words() -> tuple[str, ...]:
    words = ["zero", *_ONES, "ten", "eleven", "twelve", *_TEENS]
    for tens in _TENS:
        words.append(tens)
        words += [f"{tens}-{ones}" for ones in _ONES]
    return tuple(words)


NUMBER_WORDS = _number_words()  # These go from 0 to 99, so a word's index is its value.
_ORDINAL_WORDS = ("first", "second", "third", "fourth", "fifth")
_MONTH = "|".join([*MONTHS, *(name[:3] for name in MONTHS), "Sept"])
_DAY = r"(?:[12]\d|3[01]|0?[1-9])"
# Each named group is one kind of value. The group "skipped" takes digits that are not values:
# footnotes, numbered steps, link targets, and names such as "the Ridge 2".
_VALUE = re.compile(
    rf"""
      (?P<skipped> \[\^?\d\d?\](?!\() | (?i:\b(?:step|option))\ \d\b | \]\([^()\s]*\) | &\#\d+;
                 | \b(?i:the|your|our)\ (?!(?:{_MONTH})\b)[A-Z][a-z]+\ \d\b(?![.,:/-]\d) )
    | (?P<address> https?://[^\s<>()\[\]*`"]*[\w/] | (?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+ )
    | (?<![\w-])(?P<iso> \d{{4}}-(?:0[1-9]|1[0-2])-\d\d )(?:T|(?![\w-]))
    | (?<![\w./])(?P<digit_date> {_DAY}\.(?:1[0-2]|0?[1-9])\.20\d\d | {_DAY}/{_DAY}/20\d\d )\b
    | \b(?P<date> (?:{_MONTH})\.?\ {_DAY}(?:st|nd|rd|th)?(?!\w|[:.,]\d)
                | (?<![:.,$-]){_DAY}(?:st|nd|rd|th)?\ (?:of\ )?(?:{_MONTH})\b
      )(?:,?\ (?P<year>(?:19|20)\d\d)\b)?
    | (?<![\d:.,])(?P<time> (?:1[0-2]|0?[1-9])(?:[:.][0-5]\d)?\ ?(?i:[ap]\.?m)\b
                          | (?:2[0-3]|[01]?\d):[0-5]\d(?::00)?(?![\d:]) )
    | (?P<phone> (?:\+\d{{1,3}}[ -]|\b1-)?(?:\(\d{{3}}\)\ ?|\b\d{{3}}-)\d{{3}}-\d{{4}}\b
               | \+\d+(?:[ -]\d\d+){{2,}} )
    | \b(?P<id> [A-Z]+(?:-[A-Z]+)*-[A-Z]*\d[A-Z\d]*(?:-[A-Z\d]+)*
              | [\da-f]{{8}}(?:-[\da-f]{{4}}){{3}}-[\da-f]{{12}}
              | (?<![$.,])\d{{1,3}}[A-F] )\b
    | \b(?P<ordinal> 1st|2nd|3rd|[45]th )\b
    | \b(?P<word> (?i:{"|".join(reversed(NUMBER_WORDS[2:]))}) )
      \b(?!\ (?i:hundred|thousand|million))
    """,
    re.VERBOSE | re.ASCII,
)
# Models write "9 pm" and "ORD-7" with a space and a hyphen that do not break.
_NO_BREAK_SPACE = re.compile(r"(?<!\d)[\u00a0\u202f]|[\u00a0\u202f](?!\d{3})")
_EMPHASIS = re.compile(r"\*\*+")
_Spellings: TypeAlias = frozenset[tuple[str, ...]]  # the tokens of each phrase of one fact
_MORNING_TIME = re.compile(r"0\d:\d\d(?::00)?|\d\d?(?:[:.]\d\d)? ?a\.?m", re.IGNORECASE)
_MAY_HAVE_VALUE = re.compile(rf"(?i)[\d@]|http|ty\b|{'|'.join(NUMBER_WORDS[2:20])}")
# The start of a range is left out, because "5%-8%" is often written "5-8%".
_PERCENT_SIGN = re.compile(r" ?(?:%|per ?cent\b)(?! ?(?:[-\u2013]|to|and) ?\d)")
_LIST_NUMBER = re.compile(r"[ \t>#*_]*\d\d?[.)][*_]*[ \t]+(?=\S)")


def values_in(text: str) -> tuple[Say, ...]:
    """Find the numbers, amounts, dates, times and ids in a text, each with its other spellings."""
    facts: dict[_Spellings, Say] = {}
    for line in text.splitlines():
        for spellings, fact in _values_in_line(line).items():
            facts.setdefault(spellings, fact)
    return tuple(facts.values())


@lru_cache(maxsize=512)  # With the cache, typing costs only the line that changes.
def _values_in_line(line: str) -> dict[_Spellings, Say]:
    if not _MAY_HAVE_VALUE.search(line):
        return {}
    line = _without_formatting(line)

    facts: dict[_Spellings, Say] = {}
    words = {token.value for token in tokenize(line)}
    for fact in _candidates(line):
        tokenized = frozenset(map(_token_values, fact.phrases))
        # Skip a value that is only part of a longer one: even the expected answer would fail it.
        if any(spelling and words.issuperset(spelling) for spelling in tokenized):
            facts.setdefault(tokenized, fact)
    return facts


def _without_formatting(line: str) -> str:
    """Remove a list's numbering and emphasis, and use ordinary spaces and hyphens."""
    numbering = _LIST_NUMBER.match(line)
    if numbering:
        line = line[numbering.end() :]
    line = _EMPHASIS.sub("", line)
    line = _NO_BREAK_SPACE.sub(" ", line)
    return line.replace("\u2011", "-")


def _candidates(line: str) -> list[Say]:
    """List the matches of `_VALUE` and all other tokens with digits, in the line's order."""
    found: list[tuple[int, Say]] = []
    matched_offsets: set[int] = set()
    for match in _VALUE.finditer(line):
        matched_offsets.update(range(match.start(), match.end()))
        found += [(match.start(), fact) for fact in _facts_of_match(match)]
    for token in tokenize(line):
        if token.start not in matched_offsets and re.search(r"[0-9]", token.value):
            # A number's minus sign is in the token's value, but not in its range.
            sign = "-" if token.value.startswith("-") else ""
            written = re.sub(r"[*`\\]", "", line[token.start : token.end])
            spellings = _number_spellings(sign + written)
            if _PERCENT_SIGN.match(line, token.end):
                spellings = _as_percentages(spellings)
            found.append((token.start, Say(spellings)))
    found.sort(key=lambda start_and_fact: start_and_fact[0])
    return [fact for _, fact in found]


def _token_values(phrase: str) -> tuple[str, ...]:
    return tuple(token.value for token in tokenize(phrase))


def _facts_of_match(match: re.Match[str]) -> Iterator[Say]:
    if match["iso"]:
        year, month, day = map(int, match["iso"].split("-"))
        yield from _date_facts(match["iso"], month, day, year)
    elif match["digit_date"]:
        yield from _facts_of_digit_date(match[0])
    elif match["ordinal"]:
        digit = match[0][0]
        yield Say((match[0], _ORDINAL_WORDS[int(digit) - 1], digit))
    elif match["date"]:
        day = int(re.sub(r"\D", "", match["date"]))
        month = next(number for number, name in enumerate(MONTHS, 1) if name[:3] in match["date"])
        yield from _date_facts(match["date"], month, day, int(match["year"] or 0))
    elif match["time"]:
        yield Say(_time_spellings(match["time"]))
    elif match["word"]:
        word = match["word"].lower()
        yield Say((word, str(NUMBER_WORDS.index(word))))
    elif match["phone"]:
        yield Say((match[0].removeprefix("1-"),))  # An answer may leave out the country code.
    elif not match["skipped"]:
        yield Say((match[0],))


def _number_spellings(written: str) -> tuple[str, ...]:
    if written == "1":
        return ("1", "one", "single")
    if re.fullmatch(r"[0-9]{1,2}", written):
        return (written, NUMBER_WORDS[int(written)])
    if re.fullmatch(r"[1-9]00", written):
        return (written, f"{NUMBER_WORDS[int(written[0])]} hundred")
    if re.fullmatch(r"[1-9][0-9]?,000", written):
        thousands = int(written.removesuffix(",000"))
        return (written, f"{thousands}k", f"{NUMBER_WORDS[thousands]} thousand")
    if re.fullmatch(r"[1-9][0-9]{2},000", written):
        return (written, written.removesuffix(",000") + "k")
    return (written,)


def _as_percentages(spellings: tuple[str, ...]) -> tuple[str, ...]:
    """Add the unit to a number's spellings. Without it, "$15 off" would pass for "15% off"."""
    digits = spellings[0]
    main_spellings = spellings[:2]  # the digits, and the word if there is one
    in_words = [f"{spelling} percent" for spelling in main_spellings]
    return (f"{digits}%", *in_words, f"{digits} per cent")


def _facts_of_digit_date(written: str) -> Iterator[Say]:
    first, second, year = map(int, re.split(r"[./]", written))
    # A date with dots always starts with the day. With slashes, a number above 12 is the day.
    if "." in written or second <= 12 < first:
        yield from _date_facts(written, month=second, day=first, year=year)
    elif first <= 12 < second:
        yield from _date_facts(written, month=first, day=second, year=year)
    else:
        yield Say((written,))  # Either number may be the month.


def _date_facts(written: str, month: int, day: int, year: int) -> Iterator[Say]:
    """Yield a fact for the day, and one for the year unless that is 0.

    The year is a fact of its own, so that the user can drop it and keep the day.
    """
    name = MONTHS[month - 1]
    suffix = _ordinal_suffix(day)
    in_words = [f"{name} {day}", f"{day} {name}", f"{name[:3]} {day}", f"{day} {name[:3]}"]
    in_words += [f"{day}{suffix} {name}", f"{day}{suffix} of {name}"]
    in_digits = [f"{year}-{month:02}-{day:02}"] if year else []
    # Up to day 12, these spellings could also mean another date, with day and month swapped.
    if year and day > 12:
        in_digits += [f"{month}/{day}/{year}", f"{day}/{month}/{year}", f"{day}.{month}.{year}"]
    yield Say(_distinct([written, *in_words, *in_digits]))
    if year:
        with_year = [written] if str(year) in written else []
        yield Say(_distinct([str(year), *in_digits, *with_year]))


def _ordinal_suffix(day: int) -> str:
    if day in (11, 12, 13):
        return "th"
    return {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")


def _hour_and_minute(written: str) -> tuple[int, int]:
    """Read a time, and return it on the 24-hour clock."""
    numbers = [int(digits) for digits in re.findall(r"\d+", written)]
    hour = numbers[0]
    minute = numbers[1] if len(numbers) > 1 else 0
    am_or_pm = re.sub(r"[^apm]", "", written.lower())
    if am_or_pm:
        hour %= 12  # 12 am is hour 0.
    if am_or_pm == "pm":
        hour += 12
    return hour, minute


def _time_spellings(written: str) -> tuple[str, ...]:
    hour, minute = _hour_and_minute(written)
    am_or_pm = "pm" if hour >= 12 else "am"
    clock_hour = hour % 12 or 12
    part_of_day = _part_of_day(hour)
    spellings = [written, f"{hour:02}:{minute:02}", f"{clock_hour}:{minute:02} {am_or_pm}"]
    if minute != 0:
        spellings.append(f"{clock_hour}.{minute:02} {am_or_pm}")
        spellings.append(f"{clock_hour}:{minute:02} in the {part_of_day}")
        return _distinct(spellings)

    spellings.append(f"{clock_hour} {am_or_pm}")
    if clock_hour == 12:
        spellings.append("noon" if hour == 12 else "midnight")
    else:
        spellings.append(f"{clock_hour} in the {part_of_day}")
        spellings.append(f"{NUMBER_WORDS[clock_hour]} in the {part_of_day}")
    return _distinct(spellings)


def _part_of_day(hour: int) -> str:
    if hour < 12:
        return "morning"
    return "afternoon" if hour < 18 else "evening"


def _distinct(phrases: list[str]) -> tuple[str, ...]:
    """Drop each phrase that has the same tokens as an earlier one."""
    by_value: dict[tuple[str, ...], str] = {}
    for phrase in phrases:
        by_value.setdefault(_token_values(phrase), phrase)
    return tuple(by_value.values())


# Arguments

_FREE_TEXT_NAME = re.compile(
    r"(?:^|_)(?:q|query|question|search|terms?|keywords?|text|message|body|content|subject|title"
    r"|summary|description|details|reason|comments?|notes?|prompt|thought|expression)$"
)
_MAX_WORDS_IN_NAME = 3
_MAX_LETTERS_IN_UNSPACED_NAME = 8  # for languages that put no space between words


def _fixed_arguments(arguments: Json, user_texts: list[str]) -> JsonObject:
    """Keep the arguments that are the same in every correct run."""
    if not isinstance(arguments, dict):
        return {}
    kept = {}
    for name, value in arguments.items():
        fixed = _fixed_value(name, value, user_texts)
        if fixed is not ABSENT:
            kept[name] = fixed
    return kept


def _fixed_value(name: str, value: Json, user_texts: list[str]) -> Json:
    """Return the part of an argument that is the same in every correct run, or ABSENT."""
    if isinstance(value, dict):
        return _fixed_arguments(value, user_texts) or ABSENT
    if isinstance(value, list):
        items = [_fixed_value(name, item, user_texts) for item in value]
        is_fixed = bool(items) and all(item is not ABSENT for item in items)
        return items if is_fixed else ABSENT
    if value is None or (isinstance(value, str) and _is_free_text(name, value, user_texts)):
        return ABSENT
    return value


def _is_free_text(name: str, text: str, user_texts: list[str]) -> bool:
    """Whether the agent chooses this argument's words, so that they differ between runs."""
    words = text.split()
    snake_name = re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", name).lower()
    if not words or len(words) > _MAX_WORDS_IN_NAME or _FREE_TEXT_NAME.search(snake_name):
        return True
    if len(words) == 1:
        return not text.isascii() and len(tokenize(text)) > _MAX_LETTERS_IN_UNSPACED_NAME
    is_proper_name = not any(word[0].islower() for word in words)
    return not is_proper_name and not is_said(text, user_texts)
