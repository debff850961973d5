"""Cases from chats, tables and other sets.

`sources` reads a file as chats, a table or a set. JSON records are a table too, whose cells may
hold messages. `columns` maps a table's columns, `rows` makes chats of it, and `batches` cases.
"""
