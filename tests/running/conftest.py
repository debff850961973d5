from support.agents import project  # noqa: F401
from support.baselines import sets  # noqa: F401
from support.langgraph import langgraph  # noqa: F401
