"""Opening, saving, reloading and recovering sets."""
