"""Monitors that read a run as it is recorded. They get bytes, give alerts, and hold nothing that reaches a seat."""
