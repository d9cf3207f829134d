"""What the bytes of image files say, and making such bytes."""
