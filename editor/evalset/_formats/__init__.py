"""The legacy and v1 formats: their schemas, conversion and losses."""
