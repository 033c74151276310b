"""Shapes made from random parameters, so that no two are alike. Each faces -y."""
