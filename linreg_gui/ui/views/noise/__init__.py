"""The Noise view."""
