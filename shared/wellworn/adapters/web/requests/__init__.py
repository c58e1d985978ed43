"""Reading the parts of a request."""
