"""What one caller can cost another in a parser."""
