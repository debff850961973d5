"""Cases from chats, tables and other sets. `sources` lists the importers."""
