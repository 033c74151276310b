"""A labelled room, real or generated, as other sensors would have seen it. Its floor is at z = 0."""
