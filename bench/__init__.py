"""Benchmarks of bowstring beside its peers. Run them with `python -m bench`."""
