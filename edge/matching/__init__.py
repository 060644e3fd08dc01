"""From samples and a claim to a decision."""
