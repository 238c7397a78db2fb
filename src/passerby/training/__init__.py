"""Training the network. The only package that imports torch."""
