"""What a column is, going by its heading."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache


@lru_cache(maxsize=4096)
def normalize(heading: str) -> str:
    """Without capitals, accents, spaces, a plural s, or a note in brackets."""
    title = re.sub(r"[(\[].*[)\]][\s*:]*$", "", heading[:200])
    plain = unicodedata.normalize("NFKD", title.casefold())
    return "".join(filter(str.isalnum, plain)).removesuffix("s")


def _words(text: str) -> list[str]:
    return [normalize(word) for word in text.split()]


def _any_of(text: str) -> str:
    return f"(?:{'|'.join(_words(text))})"


# In each list, an earlier heading wins over a later one.
_PROMPTS = _words(
    "prompt userprompt question userquestion usermessage userinput userquery input query "
    "utterance frage pregunta pergunta domanda vraag pytanie вопрос 質問 问题 질문"
)
_REFERENCES = _words(
    "expectedanswer expectedresponse expectedoutput expectedreply expectedresult expected "
    "groundtruth referenceanswer idealanswer"
)
_OTHER_FIELDS = {
    "name": _words("name casename testname testcase title case evalid"),
    "behavior": _words(
        "expectedbehavior expectedbehaviour expectedagentbehavior behavior behaviour"
    ),
    "conversation": _words(
        "conversationid chatid sessionid threadid dialogid dialogueid conversation"
    ),
    "turn": _words("turn turnid turnnumber turnindex"),
    "time": _words("timestamp createdat sentat datetime time date"),
    "role": _words("role speaker sender author from"),
}
_USERS, _AGENTS = ("user", "customer", "human"), ("agent", "assistant")
_PROMPT = re.compile(r"q|(?!system).*(prompt|question|query|utterance)(text)?")
_PERHAPS_PROMPT = re.compile(r"(?!system|agent|bot|error).*(message|request)(text)?|instruction")
_ANSWER_WORD = _any_of(
    "answer response reply completion antwort réponse respuesta resposta risposta antwoord "
    "odpowiedź ответ 回答 答案 답변"
)
# In some languages the adjective comes last: "réponse attendue".
_ANSWER = re.compile(rf"a|output|.*{_ANSWER_WORD}(text)?|(reponse|respuesta|r[ei]sposta).*")
_REFERENCE = re.compile(
    _any_of(
        "expected reference groundtruth gold ideal correct target desired best erwartet richtig "
        "korrekt soll muster attendu esperad attesa corret verwacht oczekiwan ожидаем "
        "期待 期望 正解"
    )
)
_BARE_REFERENCES = _words("reference target ideal gold golden correct solution 正解")
_NEVER = re.compile(r"actual|incorrect|wrong|rejected|previous|falsch|tatsachlich|実際|实际")
_AGENTS_OWN = re.compile(
    r"(chat)?bot|agent|assistant|llm|ai(?=answer|re)|generated|predict|current"
)
_CORRECTION = re.compile(r"should(have)?(say|said|be|answer|re)|correction|corrected|korrektur")
_GRADE = re.compile(r"(is)?correct|pass?(ed|fail)?|success?|grade|verdict|rating|score|feedback")
_LABEL = re.compile(
    _any_of(
        "category topic tag type priority difficulty language locale model source context "
        "system systemprompt status author owner note comment no nr number"
    )
)
_ID = re.compile(r"(^|[\W_])(?i:id)$|[a-z]I[dD]$")
_DETAILS = re.compile(r"(meta(data)?|info|extra|usage|config|tools)\.", re.IGNORECASE)


class AnswerRank(IntEnum):
    """How surely a column has the wanted answer. The lowest wins."""

    REFERENCE = 100  # "Correct answer". Those in `_REFERENCES` rank before it
    PERHAPS_REFERENCE = 101  # "reference", which may also be a source to cite
    PLAIN = 102  # "Answer"
    NESTED = 103  # anything inside "outputs"
    AGENTS_OWN = 104  # "Bot response"
    SPEAKER = 105  # "Agent", which may also be a name


def names_of(heading: str) -> list[str]:
    """A nested key goes by its whole path and by its last step. One in "metadata" has no name."""
    if _DETAILS.match(heading):
        return []
    return [name for name in map(normalize, (heading, heading.rpartition(".")[2])) if name]


def _rank_in(names: list[str], listed: list[str]) -> int | None:
    return min((listed.index(name) for name in names if name in listed), default=None)


def _parent(heading: str) -> str:
    return normalize(heading.rpartition(".")[0])


def prompt_rank(heading: str) -> int | None:
    """The lowest rank wins. None if it is not a heading for a prompt."""
    names = names_of(heading)
    if (rank := _rank_in(names, _PROMPTS)) is not None:
        return rank
    signs = (
        any(map(_PROMPT.fullmatch, names)),
        any(map(_PERHAPS_PROMPT.fullmatch, names)) or _parent(heading) == "input",
        normalize(heading) in _USERS,
    )
    return len(_PROMPTS) + signs.index(True) if any(signs) else None


def answer_rank(heading: str) -> int | None:
    """An `AnswerRank`, or lower. None if it is not a heading for the wanted answer."""
    names, parent = names_of(heading), _parent(heading)
    if not names or _NEVER.search(names[0]):
        return None
    if (rank := _rank_in(names, _REFERENCES)) is not None:
        return rank
    is_answer = any(map(_ANSWER.fullmatch, names))
    if (is_answer or names[0].endswith(("output", "result"))) and _REFERENCE.search(names[0]):
        return AnswerRank.REFERENCE
    if names[-1] in _BARE_REFERENCES or parent in (*_REFERENCES, "referenceoutput"):
        return AnswerRank.PERHAPS_REFERENCE
    if is_answer:
        return AnswerRank.AGENTS_OWN if _AGENTS_OWN.match(names[-1]) else AnswerRank.PLAIN
    if parent == "output":
        return AnswerRank.NESTED
    return AnswerRank.SPEAKER if names[0] in _AGENTS else None


def is_actual(heading: str) -> bool:
    return bool(_NEVER.search(normalize(heading)))


def is_correction(heading: str) -> bool:
    return any(map(_CORRECTION.search, names_of(heading)))


def is_grade(heading: str) -> bool:
    return any(map(_GRADE.fullmatch, names_of(heading)))


def is_unknown(heading: str) -> bool:
    """Does the heading leave open what its column has?"""
    names = names_of(heading)
    is_label = not names or _LABEL.fullmatch(names[-1]) or _ID.search(heading) or is_grade(heading)
    ranks = [prompt_rank(heading), *(other_rank(field, heading) for field in _OTHER_FIELDS)]
    return not is_label and answer_rank(heading) is None and all(each is None for each in ranks)


def other_rank(field: str, heading: str) -> int | None:
    if field == "name" and heading == "__description":  # promptfoo's
        return 0
    return _rank_in([normalize(heading)], _OTHER_FIELDS[field])


def is_title(cell: str) -> bool:
    """Is it a few words, as a heading is, rather than a sentence or a number?"""
    title = re.sub(r"\s*[(\[].*[)\]]$", "", cell[:200])
    return bool(re.fullmatch(r"(?!\d+$)\w+([ ./:-]\w+){0,2}", title)) or cell == "#"


def known_fields(cells: list[str], *, loosely: bool) -> set[str]:
    """The fields that a row names. `loosely` also takes "Test question" with "Ideal answer"."""
    names = {normalize(cell) for cell in cells}
    listed = {
        "prompt": (*_PROMPTS, "user", "customer"),
        "response": (*_REFERENCES, *_AGENTS, "output", "agentresponse"),
        **{field: headings for field, headings in _OTHER_FIELDS.items() if field != "time"},
    }
    found = {field for field, headings in listed.items() if names.intersection(headings)}
    if any(re.fullmatch(_ANSWER_WORD, name) for name in names):
        found.add("response")
    titles = list(filter(is_title, cells)) if loosely else []
    guessed = found | {"prompt" for each in titles if _PROMPT.fullmatch(normalize(each))}
    guessed |= {"response" for each in titles if answer_rank(each) is not None}
    return guessed if {"prompt", "response"} <= guessed else found
