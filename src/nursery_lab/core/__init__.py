"""What every other package shares: turns, moves, protocols, seeds, errors and kinds."""
