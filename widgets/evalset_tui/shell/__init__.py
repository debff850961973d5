"""What every screen shares: the session, actions, keys, jobs and the base app."""
