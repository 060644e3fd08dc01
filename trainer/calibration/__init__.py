"""Scores a group as a door would, and fits the fusion, the threshold and the reliability on dev."""
