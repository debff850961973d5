"""Checking the open set, and listing and fixing its problems."""
