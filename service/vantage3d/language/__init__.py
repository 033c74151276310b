"""Words, view phrases and text expansion."""
