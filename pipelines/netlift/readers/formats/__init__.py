"""One module or folder for each log format."""
