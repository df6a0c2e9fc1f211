"""Ways of learning that share one pair of networks, so that a comparison of them is of the mechanism alone."""
