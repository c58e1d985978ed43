"""What lets a list cost what it returns, whatever the size of the city."""
