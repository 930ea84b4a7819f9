"""One module or folder for each log format.

To add one, write `NAME.py` or `NAME/reader.py` with a tuple `FORMATS`. It is found without being listed.
No format imports another: what two of them share belongs in `conversation` or `decoding`.
"""
