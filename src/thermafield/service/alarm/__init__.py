"""From what the sensors say to a message on a phone."""
