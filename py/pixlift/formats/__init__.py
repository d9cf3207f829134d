"""What the bytes of image, video and model files say, and making such bytes."""
