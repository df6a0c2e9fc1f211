"""A study's outcome and summary, as a page, figures, tables and a few lines for the terminal."""
