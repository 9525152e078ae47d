"""These modules disturb an eager run, to learn how far innocent noise moves its values."""
