"""ONNX graph builders and bundle writing."""
