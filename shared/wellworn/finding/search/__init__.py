"""Which places fit the words of a search, by the index in `maps/search.py`."""
