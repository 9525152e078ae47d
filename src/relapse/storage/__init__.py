"""This package reads and writes what Relapse keeps: results, and a bisection's answers."""
