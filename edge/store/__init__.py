"""What a door remembers."""
