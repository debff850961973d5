from support.langgraph import langgraph  # noqa: F401
