"""Finding text in every case."""
