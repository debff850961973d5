"""Deciding whether a run passes, and reporting that. Read the files in this order:

baseline_file   the accepted scores, in a file to commit
verdicts        whether each case and each set passes
baseline        comparing a run with the baseline
reports         the verdicts as JSON, JUnit XML and Markdown
results_file    reading a results file back, from evalset or from `uipath eval`
"""
