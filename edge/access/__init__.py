"""Who may come in. Nothing here reads a file or a clock."""
