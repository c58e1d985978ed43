"""The tiles that the map page draws."""
