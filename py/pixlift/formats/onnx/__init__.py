"""What the bytes of a model say."""
