"""Tell from its heading what a column is. A rank says how well it fits: the lowest wins."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache

from evalset._features.importers.fields import ColumnField

_BRACKETS = re.compile(r"[(\[](.*)[)\]][\s*:]*$")
_MAX_LENGTH = 200  # longer text is cut, because any cell near the top is tried as a heading


def _fold(text: str) -> str:
    """Remove capitals and accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=4096)
def normalize(heading: str) -> str:
    """Remove capitals, accents, spaces, a plural s, and a note in brackets."""
    title = _fold(_BRACKETS.sub("", heading[:_MAX_LENGTH]))
    return "".join(filter(str.isalnum, title)).removesuffix("s")


def _spaced(text: str) -> str:
    """Turn "expectedAnswer" or "Expected_answer" into "expected answer"."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:_MAX_LENGTH]).replace("/", " or ")
    return " ".join(re.findall(r"[^\W_]+", _fold(text)))


def _patterns(text: str) -> list[str]:
    """Split a text at its spaces into regular expressions."""
    return _fold(text).split()


def _any_of(text: str) -> str:
    return f"(?:{'|'.join(_patterns(text))})"


# These match a normalized heading. In each list, an earlier pattern wins over a later one.
_PROMPTS = _patterns(
    "prompt userprompt question userquestion usermessage userinput userquery input query "
    "utterance frage pregunta pergunta domanda vraag pytanie вопрос 質問 问题 질문"
)
_REFERENCES = _patterns(
    "expectedanswer expectedresponse expectedoutput expectedreply expectedresult expected "
    "groundtruth referenceanswer idealanswer"
)
_NUMBER = "(id|number|num|no|nr|index|nummer)"
_TURN = f"(turn|turno){_NUMBER}?"
_COUNTER = f"(turn|message|sort)?(order|step|sequence|seq|position){_NUMBER}?|reihenfolge|schritt"
_MUST = "(answer|response)?(must|should)"
_SAY = "(contain|include|say|mention)"
_PHRASE = "(keyword|phrase|term|word|substring)"
_FIELDS: dict[str, list[str]] = {
    ColumnField.NAME: _patterns("name casename testname testcase title case evalid"),
    ColumnField.BEHAVIOR: _patterns("expectedbehaviou?r expectedagentbehaviou?r behaviou?r"),
    ColumnField.CONVERSATION: [
        f"{word}{_NUMBER}"
        for word in _patterns("conversation convo? chat session thread dialog(ue)? gesprächs?")
    ]
    + ["conversation"],
    ColumnField.ORDER: [
        _TURN,
        _COUNTER,
        *_patterns("timestamp createdat sentat datetime time date"),
    ],
    ColumnField.ROLE: _patterns("role speaker sender author from who rolle sprecher absender"),
    ColumnField.TEXT: _patterns("content|text|message|utterance|messagetext|nachricht"),
    ColumnField.SAY: [rf"({_MUST}{_SAY}|(expected|required){_PHRASE}|keyfact|say)\d*"],
    ColumnField.NOT_SAY: [rf"(({_MUST})?(not|nt|never){_SAY}|(forbidden|banned){_PHRASE})\d*"],
    ColumnField.TOOL: ["(expected|required)(tool|function)(name|call)?"],
    ColumnField.ARGUMENTS: [
        "(expected)?(tool)?(argument|arg|parameter|param)|(expected)?toolinput"
    ],
    ColumnField.METHOD: [
        "((test|eval|match|compar|scor|grad).*)?methode?(type)?|(match|check)type"
    ],
}
_USERS = ("user", "customer", "human", "me")
_AGENTS = ("agent", "assistant", "bot", "chatbot", "ai")
_PROMPT = re.compile(r"q|(?!system).*(prompt|question|query|utterance)(text)?")
_PERHAPS_PROMPT = re.compile(r"(?!system|agent|bot|error).*(message|request)(text)?|instruction")
_BARE_REFERENCES = _patterns("reference target ideal gold golden correct solution 正解")
_CORRECTION = re.compile(r"should(have)?(say|said|be|answer|re)|correction|corrected|korrektur")
_GRADE = re.compile(r"(is)?correct|pass?(ed|fail)?|success?|grade|verdict|rating|score|feedback")
_LABEL = re.compile(
    "category|topic|tag|type|priority|difficulty|language|locale|model|source|context|system|"
    "systemprompt|statu|author|owner|note|comment|no|nr|number"
)

# These match the words of a heading, with spaces between them.
_ANSWER_NOUN = _any_of(
    "answer response reply completion antwort réponse respuesta resposta risposta antwoord "
    "odpowiedź ответ 回答 答案 답변"
)
_ANSWER = re.compile(
    rf"(?P<before>.*?){_ANSWER_NOUN}s?(?: ?text| (?:or|and) \w+| (?P<after>(?:from|by|of) .+))?"
    r"|(?:reponse|respuesta|r[ei]sposta)s?(?P<adjectives>.*)"
)
_WANTED_STEM = _any_of(
    r"expect exp\b referen ref\b ground\s?truth gt\b gold ideal correct target desir best\b "
    r"right\b true\b good\b valid\b wanted preferred approved accept verified intended required "
    r"anticipated canonical erwartet (er|ge)wünscht beste\b richtig korrekt soll muster "
    r"attendu bonne souhait esperad desead desejad attesa corret verwacht juist gewenst oczekiwan "
    r"poprawn ожидаем правильн верн эталон 예상 기대 모범"
)
_WANTED = re.compile(rf"\b{_WANTED_STEM}|期待|期望|预期|想定|正解|正确|标准|参考|模範")
_NEGATION = _any_of(r"(not|no|non|never|nicht|pas|nie|не|least|less)\s(the\s)? un in on nie не")
_UNWANTED_STEM = _any_of(
    r"actual observed received wrong bad\b worst negative forbidden rejected previous falsch "
    r"tatsächlich"
)
_UNWANTED = re.compile(
    rf"\b({_NEGATION}{_WANTED_STEM}|{_UNWANTED_STEM})|[不非][期预正]|ない|実際|实际"
)
_AGENTS_OWN = re.compile(
    r"\b((chat)?(bot|gpt)|agent|assistant|llm|(ai|rag|system|ist)\b|generated|predict|current)"
)
_NEUTRAL_WORDS = set(
    _patterns(
        "the our from by of final full complete detailed short brief long text test faq kb model "
        "sample example standard suggested proposed recommended official human expert sme support "
        "english beispiel sugerida"
    )
)

_ID = re.compile(r"(^|[\W_])(?i:id)$|[a-z]I[dD]$")
_DETAILS = re.compile(r"(meta(data)?|info|extra|usage|config|tools)\.", re.IGNORECASE)


class AnswerRank(IntEnum):
    """How likely a column is to have the wanted answer. A lower rank is more likely."""

    REFERENCE = 100  # "Correct answer". Those in `_REFERENCES` rank before it
    PERHAPS_REFERENCE = 101  # "reference", which may also be a source to cite
    PLAIN = 102  # "Answer"
    NESTED = 103  # anything inside "outputs"
    AGENTS_OWN = 104  # "Bot response"
    SPEAKER = 105  # "Agent", which may also be a name
    UNCLEAR = 106  # "Old answer": an unknown word may reverse the meaning


def names_of(heading: str) -> list[str]:
    """Return the names of a heading. A nested key has its whole path and its last step."""
    if _DETAILS.match(heading):  # keys in "metadata" and the like never fill a field
        return []
    return [name for name in map(normalize, (heading, heading.rpartition(".")[2])) if name]


def _rank_in(names: list[str], patterns: list[str]) -> int | None:
    for rank, pattern in enumerate(patterns):
        if any(re.fullmatch(pattern, name) for name in names):
            return rank
    return None


def _parent(heading: str) -> str:
    return normalize(heading.rpartition(".")[0])


def field_rank(field: str, heading: str) -> int | None:
    """Rank a heading for any field but the prompt and the response. None if it does not fit."""
    if field == ColumnField.NAME and heading == "__description":  # promptfoo's
        return 0
    return _rank_in([normalize(heading)], _FIELDS[field])


def prompt_rank(heading: str) -> int | None:
    names = names_of(heading)
    rank = _rank_in(names, _PROMPTS)
    if rank is not None:
        return rank
    # Looser matches rank after all the exact names.
    if any(map(_PROMPT.fullmatch, names)):
        return len(_PROMPTS)
    if any(map(_PERHAPS_PROMPT.fullmatch, names)) or _parent(heading) == "input":
        return len(_PROMPTS) + 1
    if is_user(heading):
        return len(_PROMPTS) + 2
    return None


@lru_cache(maxsize=4096)
def answer_rank(heading: str) -> int | None:
    """Return an `AnswerRank` or lower, or None if this is no heading for the wanted answer."""
    names = names_of(heading)
    if not names or is_unwanted(heading):
        return None
    rank = _rank_in(names, _REFERENCES)
    if rank is not None:
        return rank
    qualifiers = _answer_qualifiers(heading)
    is_result = qualifiers is not None or names[0].endswith(("output", "result"))
    words = f"{qualifiers or ''} {_meaningful_words(heading)}"
    if is_result and _WANTED.search(words):
        return AnswerRank.REFERENCE
    if names[-1] in _BARE_REFERENCES or _parent(heading) in (*_REFERENCES, "referenceoutput"):
        return AnswerRank.PERHAPS_REFERENCE
    if qualifiers is None:
        if _parent(heading) == "output":
            return AnswerRank.NESTED
        return AnswerRank.SPEAKER if names[0] in _AGENTS else None
    if _AGENTS_OWN.search(words):
        return AnswerRank.AGENTS_OWN
    return AnswerRank.PLAIN if set(qualifiers.split()) <= _NEUTRAL_WORDS else AnswerRank.UNCLEAR


def _answer_qualifiers(heading: str) -> str | None:
    """Return the words that describe the answer in a heading, or None if it names no answer.

    That is "old" for "Old answer", "" for "Answer", and None for "Answer time".
    """
    path = _BRACKETS.sub("", heading[:_MAX_LENGTH]).rstrip(". ")
    title = _spaced(path.rpartition(".")[2])
    if title in ("a", "output", "outputs"):
        return ""
    match = _ANSWER.fullmatch(title)
    return " ".join(filter(None, match.groups())) if match else None


def _meaningful_words(heading: str) -> str:
    """Return the words of a heading, with a short note in brackets as in "Answer (actual)".

    The note is dropped if it is long, or if the other words already name the wanted answer.
    """
    title = heading[:_MAX_LENGTH]
    note = _BRACKETS.search(title)
    words = _spaced(_BRACKETS.sub("", title))
    if note is None or _WANTED.search(words) or len(_spaced(note[1]).split()) > 2:
        return words
    return _spaced(title)


def is_unwanted(heading: str) -> bool:
    """Does the column have what the agent really said, or what it must not say?"""
    return bool(_UNWANTED.search(_meaningful_words(heading)))


def is_user(heading: str) -> bool:
    return normalize(heading) in _USERS


def is_turn(heading: str) -> bool:
    return bool(re.fullmatch(_TURN, normalize(heading)))


def is_counter(heading: str) -> bool:
    """Is it a heading such as "Order", which may count the turns or mean something else?"""
    return bool(re.fullmatch(_COUNTER, normalize(heading)))


def is_follow_up(heading: str) -> bool:
    return normalize(heading).startswith("followup")


def without_turn(heading: str) -> str:
    """Remove the turn from a heading, or return "" if it names no turn.

    "Question 2", "Turn 2" and "Follow-up 1" all give "question".
    """
    title = _spaced(heading)
    rest, removed = re.subn(r"follow ?up|(turn ?)?\d+", " ", title)
    if not removed or title.isdecimal() or normalize(title) == "followup":
        return ""
    return rest.strip() or "question"


def is_correction(heading: str) -> bool:
    return any(map(_CORRECTION.search, names_of(heading)))


def is_grade(heading: str) -> bool:
    return any(map(_GRADE.fullmatch, names_of(heading)))


def is_unknown(heading: str) -> bool:
    """Tell whether a heading says nothing that we recognise about its column."""
    names = names_of(heading)
    if not names or _LABEL.fullmatch(names[-1]) or _ID.search(heading):
        return False
    ranks = [prompt_rank(heading), answer_rank(heading)]
    ranks += [field_rank(field, heading) for field in _FIELDS if field != ColumnField.TEXT]
    fits_a_field = any(rank is not None for rank in ranks)
    return not (fits_a_field or is_grade(heading) or is_unwanted(heading))


def is_title(cell: str) -> bool:
    """Is it a few words, as a heading is, rather than a sentence or a number?"""
    title = re.sub(r"\s*[(\[].*[)\]]$", "", cell[:_MAX_LENGTH])
    return bool(re.fullmatch(r"(?!\d+$)\w+([ ./:-]\w+){0,2}", title)) or cell == "#"


def known_fields(cells: list[str], *, loosely: bool) -> set[str]:
    """Find the fields that a row's cells name.

    With `loosely`, inexact names such as "Test question" count too, but only if the row then names
    both a prompt and a response.
    """
    names = [normalize(cell) for cell in cells]
    patterns = _FIELDS | {
        ColumnField.PROMPT: [*_PROMPTS, "user", "customer"],
        ColumnField.RESPONSE: [*_REFERENCES, *_AGENTS, _ANSWER_NOUN, "output", "agentresponse"],
        ColumnField.ORDER: [_TURN],
        ColumnField.TEXT: [],
    }
    found = {field for field in patterns if _rank_in(names, patterns[field]) is not None}
    if not loosely:
        return found
    guessed = set(found)
    for title in filter(is_title, cells):
        if _PROMPT.fullmatch(normalize(title)):
            guessed.add(ColumnField.PROMPT)
        if answer_rank(title) is not None:
            guessed.add(ColumnField.RESPONSE)
    return guessed if {ColumnField.PROMPT, ColumnField.RESPONSE} <= guessed else found
