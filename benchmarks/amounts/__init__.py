"""What the parser's checks on amounts, acronyms, quotation marks and copies cost, and how often they are wrong."""
