"""From a corpus to training batches: detection noise, augmentation, targets and the loader."""
