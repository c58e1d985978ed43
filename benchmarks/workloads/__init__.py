"""What the benchmarks feed to Wellworn."""
