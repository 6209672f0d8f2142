"""Subtitles: SRT and WebVTT.

A sentence often runs through several cues. `cues` finds them, `phrases` cuts each into what is said and what frames
that, `passages` joins the phrases of a sentence, and `writer` shares its translation out among the same cues.
"""
