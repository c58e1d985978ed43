"""Uploads are read in a process of their own, so that no file can stall or take down the service."""
