"""From people in single frames to identities over time: the online tracker, repair, and the ground plane."""
