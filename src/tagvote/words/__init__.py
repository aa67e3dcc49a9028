"""What can be known of a tag from its spelling alone."""
