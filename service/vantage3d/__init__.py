"""3D visual grounding: from a room scan and a sentence to a box."""
