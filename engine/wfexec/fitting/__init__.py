"""From runs back to the model: stand-ins that are fitted to the real work in the journal."""
