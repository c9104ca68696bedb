"""The rules for Espressif's chips."""
