"""One form to another, and tensors to the files of other tools."""
