"""The local server behind `netglass view`. Its routes are internal."""
