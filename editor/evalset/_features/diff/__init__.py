"""Differences in meaning between two versions of a set, and reverting them.

Read the files in this order:

- `changes` and `comparison` define the result, and how it is collected.
- `sets` pairs the cases, and `cases` compares each pair. It uses `turns`, `expectations`,
  `criteria`, `simulation` and `literal` for the parts of a case.
- `review` finds the sets to compare, and `history` their earlier versions in git.
- `report`, `summary`, `transcript` and `verdict` put the result into words.
- `revert` undoes a change.
"""
