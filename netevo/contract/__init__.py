"""What a plugin declares, how plugins are found, and how mechanisms make up a model."""
