"""Builds each model's ONNX graph, and rewrites other people's."""
