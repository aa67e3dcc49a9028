"""What a collection's owner gets: tables, and a page to judge tags on."""
