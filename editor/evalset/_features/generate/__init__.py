"""Drafts cases with a language model. Our code plans the batch and checks each reply."""
