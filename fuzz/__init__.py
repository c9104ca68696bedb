"""Coverage-guided fuzzing of every parser, and of all that then looks at the model."""
