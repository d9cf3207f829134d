"""What the bytes of an image file say, and our own PNG decoder and encoder."""
