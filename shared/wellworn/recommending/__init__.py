"""From many travellers' visits to each one's next place, new places and itineraries."""
