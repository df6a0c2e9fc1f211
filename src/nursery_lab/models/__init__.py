"""Talks to language-model servers. It knows no game."""
