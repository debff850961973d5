"""JSON text that keeps its bytes: parsing, editing in the file's style, reading and writing."""
