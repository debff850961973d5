"""Would a wrong answer pass, or a right one fail? The set's real evaluators score made-up answers.

Read the files in this order:

answer          a made-up answer, in the form in which a case expects it
checks          what each evaluator reads, and which ones an audit may run
past_runs       what real runs show: the tools' results, and whether the wording varies
audited_case    a case's right answer, built by `expected_output` and `expected_calls`
mutation        the kinds of change that an audit makes
wrong_answers   answers that must fail, built by `value_changes` and `wrong_calls`
rewording       right answers in other words, which should pass
real_shape      an answer as the agent's framework would return it
replay          how UiPath scores the answers
scoring         all the steps above, for a set
findings        the verdict, with `causes`, `remedies` and the framework's `limits`
report          the verdict in words and as JSON
"""
