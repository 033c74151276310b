"""A folder for each trained model, with its network, loss, recipe and export."""
