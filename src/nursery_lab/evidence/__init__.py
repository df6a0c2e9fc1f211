"""Append-only logs, Merkle trees and signed checkpoints. Nothing here knows of any game."""
