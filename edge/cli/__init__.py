"""The facelatch command."""
