"""An open set: transactions, undo, drafts and saving."""
