"""Changing a batch size that an exporter has baked into the graph.

A baked 1 looks like any other 1. So shapes are inferred once more with a symbol for the batch,
which shows where the rows lie in every value. Where a node would lose them to a constant, a patch
is planned; where it would make one row depend on another, there is an obstacle.
"""
