"""The Linux archive."""
