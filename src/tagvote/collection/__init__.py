"""Photos, tags, owners and judgements, whatever their source. No file formats."""
