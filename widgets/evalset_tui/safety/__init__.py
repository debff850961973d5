"""What stands between the user and lost work: recovery, the file on disk, signals, crashes."""
