"""The word vectors that the grounders share."""
