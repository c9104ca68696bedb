"""The local server behind `netglass view`, and its page in `static/`. The routes are internal."""
