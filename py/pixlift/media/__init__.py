"""Reading and writing pictures and video: from the browser's objects, cameras and files."""
