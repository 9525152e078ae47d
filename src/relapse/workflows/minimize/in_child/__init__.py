"""This code surveys a script under the tested interpreter, which has torch alone."""
