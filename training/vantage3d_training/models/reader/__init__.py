"""The reader: a small pretrained encoder that tags the words of a sentence."""
