"""The Landscape view."""
