"""Running the HTTP server, within limits."""
