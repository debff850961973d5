from support.baselines import sets  # noqa: F401
