"""`PolicyLearner`: a network for each decision in a game's spec, and objectives that add up."""
