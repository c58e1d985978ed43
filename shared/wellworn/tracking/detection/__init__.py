"""The compiled inside of `detector`."""
