"""Would a wrong answer pass? Made-up answers are scored by the set's real evaluators."""
