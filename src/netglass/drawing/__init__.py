"""Pictures: a model becomes a scene, the scene is laid out, and the layout is painted."""
