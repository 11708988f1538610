"""Video files and their frames. Only `frame_files` and `requirements` load without the `video` extra."""
