"""Chats from elsewhere as cases, and cases as chats for elsewhere."""
