"""One module for each file format. Each has `read(stream, max_points)`, and is imported when such a file comes."""
