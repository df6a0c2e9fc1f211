"""What people read and take away: the page, ledgers as text, and tables."""
