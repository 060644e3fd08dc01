"""From pixels to what the experts and the reliability model read."""
