"""Measures errors on eval: of one bundle, of two side by side, and of the papers' systems."""
