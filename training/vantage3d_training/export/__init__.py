"""Networks to ONNX or TorchScript, checked against PyTorch."""
