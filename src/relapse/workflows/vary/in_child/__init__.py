"""This code notices undefined behaviour under the tested interpreter, which has torch alone."""
