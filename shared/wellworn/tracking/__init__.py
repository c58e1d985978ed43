"""From fixes to stays and trips."""
