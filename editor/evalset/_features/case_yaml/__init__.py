"""Cases as YAML: a view for editing, which is never stored.

`syntax` reads and writes YAML. `describe` turns a case into an entry of the list "cases".
`entry_messages` and `entry_edits` change one case as an entry says, and `apply` changes a set.
"""
