"""The one wire schema: what callers send and get, in Python, on the command line and over HTTP."""
