"""The Tuning view."""
