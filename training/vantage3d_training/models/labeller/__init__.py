"""The network that corrects unsure labels and fills in missing ones."""
