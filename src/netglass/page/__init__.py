"""The browser's files, in `static`, and a diagram as the data that they show."""
