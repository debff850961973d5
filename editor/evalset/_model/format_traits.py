"""How the two formats differ, for sets and for evaluator files.

Code outside `_model` and `_formats` asks for the trait that it depends on, and does not compare a
format with "legacy" or "v1". A v1 set can use legacy evaluators, so there are two tables.
"""

from typing import NamedTuple

from evalset._model.messages import Format


class SetTraits(NamedTuple):
    """What a set of one format can store, and how UiPath reads it."""

    # UiPath migrates the set to v1 each time that it runs it. Users can migrate the file itself.
    is_migrated_to_run: bool
    # The header says `"version": "1.0"`.
    has_version: bool
    # The header's `evaluatorConfigs` can give the evaluators weights. It replaces `evaluatorRefs`.
    has_evaluator_configs: bool
    # A case has criteria for each evaluator, such as key facts, and skips the other evaluators.
    # Without criteria, every evaluator gets the case's own expected output and behaviour.
    has_criteria: bool
    # A chat is in `conversationalInputs` and `conversationalExpectedOutput`, and not in the
    # case's inputs and expected output.
    has_conversation_keys: bool
    # Simulation is set up with strategy objects, which also allow mocks, and not with switches.
    has_strategies: bool
    # The expected output can be a text as well as an object.
    allows_text_output: bool


class EvaluatorTraits(NamedTuple):
    """How UiPath loads and runs the evaluator files of one format."""

    score_label: str
    # The kind is named by `evaluatorTypeId`, and the settings are in `evaluatorConfig`.
    # Otherwise the kind is a `category` and a `type`, and the settings are top-level keys.
    has_config: bool
    # The file can name a Python class of the project.
    allows_own_code: bool
    # The file does not load without `createdAt` and `updatedAt`.
    needs_timestamps: bool
    # A case's criteria must have both the expected output and the expected behaviour.
    needs_output_and_behavior: bool
    # The expected behaviour is taken from the case itself, whatever the criteria say.
    reads_behavior_from_case: bool
    # A judge without a prompt uses UiPath's.
    has_default_prompt: bool
    # A judge's model can be "same-as-agent".
    allows_agent_model: bool
    # `targetOutputKey` can be a list.
    allows_several_targets: bool
    # If the expected output lacks the target, the score is 0. Otherwise it would be meaningless.
    fails_on_missing_target: bool
    # An evaluator that is not a judge says why it gave a score.
    gives_reasons: bool


SET_TRAITS: dict[Format, SetTraits] = {
    "legacy": SetTraits(
        is_migrated_to_run=True,
        has_version=False,
        has_evaluator_configs=False,
        has_criteria=False,
        has_conversation_keys=True,
        has_strategies=False,
        allows_text_output=False,
    ),
    "v1": SetTraits(
        is_migrated_to_run=False,
        has_version=True,
        has_evaluator_configs=True,
        has_criteria=True,
        has_conversation_keys=False,
        has_strategies=True,
        allows_text_output=True,
    ),
}

EVALUATOR_TRAITS: dict[Format, EvaluatorTraits] = {
    "legacy": EvaluatorTraits(
        score_label="legacy, scores 0-100",
        has_config=False,
        allows_own_code=False,
        needs_timestamps=True,
        needs_output_and_behavior=True,
        reads_behavior_from_case=True,
        has_default_prompt=False,
        allows_agent_model=True,
        allows_several_targets=False,
        fails_on_missing_target=False,
        gives_reasons=False,
    ),
    "v1": EvaluatorTraits(
        score_label="scores 0-1",
        has_config=True,
        allows_own_code=True,
        needs_timestamps=False,
        needs_output_and_behavior=False,
        reads_behavior_from_case=False,
        has_default_prompt=True,
        allows_agent_model=False,
        allows_several_targets=True,
        fails_on_missing_target=True,
        gives_reasons=True,
    ),
}
