"""Cases from chats, tables and other sets.

`sources` reads a file as chats, a table or a set, and `batches` makes cases of them.

A table has a row for each exchange or for each message. JSON records are a table too, whose cells
may hold messages. `columns` says which field each column fills, and `guessing` proposes that from
the `headings`. `grouping` joins the rows of each chat in order, and `rows` reads them.
"""
