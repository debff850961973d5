"""A scripted stand-in for a support agent: keyword rules, no LLM and no network."""

import os
import random
import re
from typing import Any

from pydantic import BaseModel
from uipath.tracing import traced

ORDERS: dict[int, dict[str, Any]] = {
    1042: {"status": "shipped", "item": "Ridge 2 tent", "total": 249.0, "tracking": "PX-88213"},
    1077: {"status": "delivered", "item": "Trail stove", "total": 59.0, "deliveredDaysAgo": 45},
    1103: {"status": "packing", "item": "Down sleeping bag", "total": 179.0},
    1120: {"status": "delivered", "item": "Storm lantern", "total": 34.9, "deliveredDaysAgo": 2},
}
STOCK = {
    "Ridge 2": {"green": 4, "orange": 3},
    "Feather 2": {"green": 2, "orange": 0},
    "Base 2": {"green": 9, "orange": 6},
}
STATUS_WORDS = {
    "packing": "is still being packed",
    "shipped": "has shipped",
    "delivered": "was delivered",
}
RETURN_DAYS = 30

# Unless this is "off", the agent rewords its answers and is sometimes wrong, like a real model.
# With "random", every run differs. Any other text is a seed, which always gives the same answers.
REWORDING = os.environ.get("SAMPLE_REWORDING", "off")
MISTAKE_RATE = 0.1
OPENINGS = ["", "Thanks for asking. ", "Here is what I can tell you. "]
ENDINGS = [" Anything else?", " I hope that helps.", "\n\nLet me know if you need more."]
OTHER_WORDS = {
    r"is still being packed": ["is being packed right now", "is still in our warehouse"],
    r"has shipped": ["has been shipped", "is on its way"],
    r"I can't": ["I cannot", "I'm not able to"],
    r"What is the order number\?": ["Could you give me your order number?"],
    r"Your parcel is at (.+) and should arrive (\w+)": [
        r"It has reached \1, so expect it **\2**",
        r"You should get it \2. It is now at \1",
    ],
    r"returns close after (\d+) days": [r"we have a \1-day return window"],
    r"I've started return (R-\d+)": [r"Your return number is **\1**", r"Return \1 is now open"],
    r"Yes, we have (\d+) of the ([\w ]+)": [r"Stock of the \2: **\1**", r"The \2 is here: \1 left"],
}


# UiPath's tool-call evaluators read the spans that `traced` makes, not the messages.
@traced(name="Find_Order", span_type="tool")
def find_order(orderId: int) -> dict[str, Any]:
    return ORDERS.get(orderId, {"status": "unknown"})


@traced(name="Track_Parcel", span_type="tool")
def track_parcel(tracking: str) -> dict[str, Any]:
    return {"place": "the local depot", "due": "tomorrow"}


@traced(name="Start_Return", span_type="tool")
def start_return(orderId: int, reason: str) -> dict[str, Any]:
    return {"returnId": f"R-{orderId}"}


@traced(name="Check_Stock", span_type="tool")
def check_stock(product: str, colour: str | None = None) -> dict[str, Any]:
    return {"inStock": STOCK[product][colour] if colour else sum(STOCK[product].values())}


TOOLS = {
    "Find_Order": find_order,
    "Track_Parcel": track_parcel,
    "Start_Return": start_return,
    "Check_Stock": check_stock,
}


class Input(BaseModel):
    messages: list[dict[str, Any]]


class Chat:
    """What has been said so far, and the reply as it grows."""

    def __init__(self, messages: list[dict[str, Any]]) -> None:
        self.texts = [
            " ".join(part["data"].get("inline", "") for part in message["contentParts"])
            for message in messages
        ]
        self.reply: list[dict[str, Any]] = []

    def asks(self, pattern: str) -> bool:
        return re.search(pattern, self.texts[-1], re.IGNORECASE) is not None

    def latest(self, pattern: str) -> str | None:
        found = re.findall(pattern, "\n".join(self.texts), re.IGNORECASE)
        return found[-1] if found else None

    def say(self, text: str) -> None:
        part = {"mimeType": "text/markdown", "data": {"inline": text}, "citations": []}
        self.reply.append({"role": "assistant", "contentParts": [part], "toolCalls": []})

    def call(self, tool: str, **arguments: Any) -> dict[str, Any]:
        self.reply[-1]["toolCalls"].append({"name": tool, "input": arguments})
        return TOOLS[tool](**arguments)


# With this span, `evalset import` can make a case from the trace of a `uipath run`.
@traced(name="chat")
def main(input: Input) -> dict[str, Any]:
    chat = Chat(input.messages)
    text = answer(chat)
    if REWORDING != "off":
        seed = None if REWORDING == "random" else f"{REWORDING} {chat.texts}"
        text = like_a_language_model(text, random.Random(seed))
    chat.say(text)
    return {"uipath__agent_response_messages": chat.reply}


def like_a_language_model(text: str, dice: random.Random) -> str:
    if dice.random() < MISTAKE_RATE:
        return with_a_mistake(text)
    if not text.isascii():  # only English is reworded
        return text
    for pattern, choices in OTHER_WORDS.items():
        text = re.sub(pattern, dice.choice(choices), text)
    return dice.choice(OPENINGS) + text + dice.choice(ENDINGS)


def with_a_mistake(text: str) -> str:
    """Get the day or the small numbers wrong, or else give up."""
    wrong = text.replace("tomorrow", "next week")
    wrong = re.sub(r"\b\d\d?\b", lambda number: str(int(number[0]) + 10), wrong)
    return wrong if wrong != text else "Sorry, I have no idea."


def answer(chat: Chat) -> str:
    number = chat.latest(r"(?<!\d)\d{4}(?!\d)")
    if chat.asks("[ぁ-ん]"):
        return in_japanese(chat, number)
    if chat.asks("повернен"):
        return f"Товар можна повернути протягом {RETURN_DAYS} днів після доставки."
    if chat.asks(r"\b(stock|tents?|ridge|feather)\b") and not chat.asks(r"order|return|refund"):
        return about_stock(chat)
    if chat.asks(r"\d{4}|order|parcel|arrive|track|cancel|refund|return|again|crack|broke|damage"):
        if number is None:
            return "I can check that. What is the order number?"
        return about_order(chat, int(number))
    if chat.asks(r"\b(thanks?|bye|goodbye)\b"):
        return "You're welcome. Enjoy your trip!"
    if chat.asks(r"\b(hello|hi|hey|morning)\b"):
        return "Hello! I can help with orders, deliveries, returns and stock. What do you need?"
    return "I can only help with this shop: orders, deliveries, returns and stock."


def about_order(chat: Chat, number: int) -> str:
    known = ORDERS.get(number, {})
    if chat.asks("again") and "tracking" in known:
        chat.say("Trying again.")
        return about_parcel(chat, known["tracking"])
    # The sample sets expect other words here, and no second look-up for a damaged item,
    # so that there are two failures to look into.
    if chat.asks("cancel") and known.get("status") == "shipped":
        return "It has already shipped, so I can't cancel it. I can start a return when it arrives."
    is_damaged = chat.asks("crack|broke|damage")
    chat.say("I'm sorry about that." if is_damaged else "Let me look.")
    order = chat.call("Find_Order", orderId=number)
    if order["status"] == "unknown":
        return f"I can't find order {number}. Could you check the number?"
    if (is_damaged or chat.asks("refund|return")) and order["status"] == "delivered":
        if (days := order["deliveredDaysAgo"]) > RETURN_DAYS:
            return (
                f"Order {number} was delivered {days} days ago, and returns close after "
                f"{RETURN_DAYS} days. I'm sorry that I can't refund it."
            )
        reason = "damaged" if is_damaged else "unwanted"
        started = chat.call("Start_Return", orderId=number, reason=reason)
        return f"I've started return {started['returnId']}. You will get a prepaid label by email."
    if chat.asks("arrive|track|parcel") and "tracking" in order:
        return about_parcel(chat, order["tracking"])
    return f"Order {number}, the {order['item']}, {STATUS_WORDS[order['status']]}."


def about_parcel(chat: Chat, tracking: str) -> str:
    parcel = chat.call("Track_Parcel", tracking=tracking)
    return f"Your parcel is at {parcel['place']} and should arrive {parcel['due']}."


def about_stock(chat: Chat) -> str:
    if (named := chat.latest("|".join(STOCK))) is None:
        return f"We have these tents: {', '.join(STOCK)}. Which one shall I check?"
    wanted = {"product": named.title()}
    if colour := chat.latest("green|orange"):
        wanted["colour"] = colour.lower()
    chat.say("Let me check.")
    what = " in ".join(wanted.values())
    amount = chat.call("Check_Stock", **wanted)["inStock"]
    return f"Yes, we have {amount} of the {what}." if amount else f"The {what} is sold out."


def in_japanese(chat: Chat, number: str | None) -> str:
    if number is None:
        return "こんにちは！ご用件をお伺いします。"
    chat.say("確認いたします。")
    words = {"packing": "梱包中です", "shipped": "発送済みです", "delivered": "配達済みです"}
    status = chat.call("Find_Order", orderId=int(number))["status"]
    return f"ご注文 {number} は{words.get(status, '見つかりません')}。"
