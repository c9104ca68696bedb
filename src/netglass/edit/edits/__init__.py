"""The edits, one in each module."""
