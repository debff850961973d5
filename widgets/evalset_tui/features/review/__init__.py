"""The review screen: each change beside what it replaced."""
