"""These modules step between a program and the compiler."""
