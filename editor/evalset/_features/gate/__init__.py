"""Deciding whether a run passes, and reporting that. Read the files in this order:

baseline_file    the accepted scores, in a file to commit
mismatches       the ways in which sets can differ from their baseline
baseline_match   which line of the baseline belongs to which case
verdicts         whether each case and each set passes
baseline         comparing a run with the baseline
set_drop         the statistics of a whole set
retry_rule       which cases run again, and what is a regression and not chance
retries          applying that rule to a set's real runs
baseline_update  saving a baseline, and updating it
baseline_merge   merging two versions of it
baseline_review  what a change to it accepts
reports          the verdicts as JSON, JUnit XML and Markdown
results_file     reading a results file back, from evalset or from `uipath eval`
"""
