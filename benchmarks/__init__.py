"""netglass beside its peers, as whole processes. Run with `make bench`."""
