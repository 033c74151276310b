"""The steps that find a cloud's frame: survey its surfaces, find their axes, choose up, then choose the units."""
