from support.agents import project  # noqa: F401
