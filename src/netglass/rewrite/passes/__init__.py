"""The passes of `edit --simplify`, one to a file. Each keeps the model's results."""
