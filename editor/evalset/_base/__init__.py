"""What every layer shares: errors, safe display text and incremental recomputation."""
