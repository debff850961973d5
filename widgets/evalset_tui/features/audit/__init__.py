"""The audit, which tests whether a wrong answer would pass or a right one would fail."""
