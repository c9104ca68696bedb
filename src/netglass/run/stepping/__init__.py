"""Running a model a node at a time, so that each value can be seen, changed and rounded."""
