"""Finding the photos of an output folder: by their tags, or by how they look."""
