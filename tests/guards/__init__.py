"""A package, so that pytest stops its shared servers when it leaves the folder."""
