"""This code makes and screens mixtures under the tested interpreter, which has torch alone."""
