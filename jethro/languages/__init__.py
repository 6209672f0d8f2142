"""Facts about languages, for every service: their tags and names, their scripts, numbers and sentences.

Most come from Unicode's CLDR, through Babel, which is imported only when a fact is first asked for.
"""
