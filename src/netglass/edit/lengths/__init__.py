"""Changing a height, a width or a length that an exporter has baked into the graph.

The model is inferred at the sizes that it was made for, and then at the new ones. A size that is to
be free stands at a number of its own meanwhile. Comparing the two shows which axes have changed,
and which of a node's baked numbers have to change with them.
"""
