"""What /ops shows, worked out from the reports of all processes."""
