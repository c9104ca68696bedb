"""Joining two models into one: the outputs of the first become inputs of the second."""
