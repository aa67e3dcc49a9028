"""The tagvote command."""
