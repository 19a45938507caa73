"""Icons, examples, lessons and translations."""
