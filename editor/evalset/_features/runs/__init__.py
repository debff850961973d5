"""Running cases with UiPath's runner, and scoring them. Read the files in this order:

results         what a run gives: a score, an outcome, a case's result, a set's results
plan            which cases and evaluators a command runs
own_model       whether judges and simulation use the user's own model
runner          finding `uipath`, and keeping a process of it waiting
staging         the temporary files that the runner reads
run             starting and watching the runner; `in_runner` has the code that runs inside it
runner_log      reading what the runner prints
runner_output   reading what the runner writes
answer          the agent's answer, in the terms of a case
scoring         from the runner's rows to results, with every correction
fingerprints    what a result was scored with, and whether it is stale
rescore         scoring the last answers again, without the agent
pairing         lining up an actual answer with the expected one
explanation     why a case failed
adoption        making an answer the case's expectation
results_json    results as JSON
history         past runs
"""
