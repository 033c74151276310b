"""Generated rooms, sentences and viewpoints."""
