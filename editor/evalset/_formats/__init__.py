"""The legacy and v1 formats: their shapes, one neutral view of both, and conversion."""
