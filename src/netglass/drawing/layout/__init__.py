"""Layered layout of boxes and links, flowing downwards. It knows nothing of models.

`ranks` puts boxes in layers, `order` sorts them from left to right, `columns` gives x, and `routes`
gives y and the links' paths. A long link is one vertical track, however many layers it passes.
"""
