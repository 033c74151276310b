"""Requests as people put them to a robot: the tables that they are made from, their wording, and their rooms."""
