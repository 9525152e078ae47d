"""What the commands do. Each is a loop around running a program and judging the difference."""
