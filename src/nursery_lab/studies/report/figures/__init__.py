"""Figures for a paper. Only this package imports Matplotlib, and only when a report is written."""
