"""Trains the experts and the vision models on the world group."""
