"""Findings: what is wrong with a model, where, and how to fix it."""
