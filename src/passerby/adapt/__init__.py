"""Algorithm 1 of Tang et al. (2013): learning the occlusions that a tracker fails on. See docs/pairs.md."""
