"""The tools that the agent has on every framework."""

import os

from uipath.tracing import traced

MODEL_URL = os.environ["SCRIPTED_MODEL_URL"]
INSTRUCTIONS = "You answer questions about a shop's orders."


def find_order(order_id: int, detailed: bool) -> dict:
    """Look an order up."""
    return {"status": "shipped" if order_id == 1042 else "packed"}


def search_help(query: str) -> str:
    """Search the help pages."""
    return "Returns are free for 30 days."


# UiPath's decorator adds a second tool span inside the framework's own.
@traced(name="cancel_order", span_type="tool")
def cancel_order(order_id: int) -> str:
    """Cancel an order."""
    return "cancelled"


TOOLS = [find_order, search_help, cancel_order]
