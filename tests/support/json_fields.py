"""The names of the fields in a command's JSON output."""


def fields(value, prefix=""):
    """List every field at any depth, such as `cases[].scores[].score`."""
    found = set()
    if isinstance(value, list):
        for item in value:
            found |= fields(item, prefix[:-1] + "[].")
    elif isinstance(value, dict):
        for key, item in value.items():
            found.add(prefix + key)
            found |= fields(item, f"{prefix}{key}.")
    return found
