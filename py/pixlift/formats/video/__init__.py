"""What the bytes of a video file say: its container, its codec's headers, and its timeline."""
