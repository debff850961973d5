"""Importing chats into the open set."""
