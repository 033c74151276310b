"""An answer made visible with no browser: as an image, or as a mesh that opens over the scan."""
