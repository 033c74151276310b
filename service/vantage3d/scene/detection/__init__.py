"""The stages of detection: surface, patches, proposals, boxes. Training uses the same code."""
