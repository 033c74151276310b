"""The model store, its sessions and batching."""
