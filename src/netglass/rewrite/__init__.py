"""Changing a model's graphs: the editor, patterns and passes."""
