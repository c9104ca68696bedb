"""What a model is to run on: a runtime or a chip to a module, each a `Target`."""
