"""The joint detector of Tang et al. (2013): part models of one person and of two. See docs/pairs.md."""
