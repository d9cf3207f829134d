"""What `build.sh` and the wheel's build run."""
