"""The agent's tools and schemas, and the forms built from them."""
