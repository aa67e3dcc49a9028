"""The auto method: a probe and neighbour votes, mixed as best predicts held-out user tags."""
