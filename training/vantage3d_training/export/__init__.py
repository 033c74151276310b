"""Networks to ONNX or TorchScript, and checkpoints to a model store."""
