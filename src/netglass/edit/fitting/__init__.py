"""What `--fit` is made of: the verdict of a target, remedies, and the search among them."""
