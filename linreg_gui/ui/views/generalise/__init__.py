"""The Generalise view."""
