"""These modules find a program's values, copy them and compare them."""
