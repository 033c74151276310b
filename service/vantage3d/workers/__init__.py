"""Questions on every core: one queue, and a lane for each core, which answers in a process of its own."""
