"""Jobs built on the document. None imports another."""
