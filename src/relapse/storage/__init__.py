"""Read and write what Relapse keeps: results, and the answers that a bisection resumes from."""
