"""The keywords inside photos and in their sidecars."""
