"""A model as a structure: scopes, addresses, order, liveness, constants and modules."""
