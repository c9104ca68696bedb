"""All that is known of each operator.

Its schema is in `data/`, which tools/generate_ops.py writes. The rest is its one entry in
`families/`, written in the words of `call`, `layout`, `demands` and `choices`. `catalog` finds an
entry, and `evaluation` applies it to a node.
"""
