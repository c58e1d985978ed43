"""The trips service: fixes in, stays and trips out."""
