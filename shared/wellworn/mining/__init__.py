"""From many travellers' stays to places, their interest and the routes between them."""
