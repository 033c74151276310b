"""The room prior, which tells up, scale and storeys."""
