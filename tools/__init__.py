"""Scripts that write generated files. Run with `make generate`."""
