"""What a command leaves to be read: self-contained HTML reports, and files of scores."""
