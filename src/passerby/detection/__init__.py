"""From a picture to people: the network, and the fields that it speaks in."""
