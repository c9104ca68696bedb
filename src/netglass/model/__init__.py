"""The one in-memory model, for every format. It knows nothing of files but spans of them."""
