"""What is drawn: operators with their weights folded in, grouped, and opened to a readable size.

`gather` numbers the leaves and notes a few things of each in a `LeafTable`. That is all that every
node costs. Items, flows and the inside of a group are made from the table when they are asked for.
"""
