"""Each caller's own stays and opinions, as this process keeps them."""
