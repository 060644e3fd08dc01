"""The door itself: its states, and the loop that feeds them."""
