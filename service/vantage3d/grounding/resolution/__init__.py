"""A sentence's tree, run against a scene: how well each object fits each mention, by names and by geometry."""
