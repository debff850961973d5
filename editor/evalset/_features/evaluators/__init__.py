"""Evaluator files, attaching them to a set, and each case's criteria for them."""

from evalset._model import case_criteria as case_criteria
