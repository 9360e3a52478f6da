"""vjax beside its rivals, on the same cores. Run `python -m benchmarks`."""
