"""What changing a batch and changing a length have in common.

A tracer infers the model at its new sizes. Where a node would not follow them, it plans a patch or
notes an obstacle. Where a baked number can be read in several ways it chooses, and a search
revises the choices that lead to an obstacle.
"""
