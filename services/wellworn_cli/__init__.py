"""The `wellworn` command, and the only package that wires services together."""
