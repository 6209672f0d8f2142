"""Writes subtitle files, and reads their cues back in the plainest way."""

import re


def timing(number, pause=0, comma=","):
    start = number * (2 + pause)
    return " --> ".join(
        f"{each // 3600:02}:{each // 60 % 60:02}:{each % 60:02}{comma}000" for each in (start, start + 2)
    )


def srt(*cues, pause=0):
    return "".join(f"{number}\n{timing(number, pause)}\n{cue}\n\n" for number, cue in enumerate(cues, 1))


def vtt(*cues):
    return "WEBVTT\n\n" + "".join(f"{timing(number, comma='.')}\n{cue}\n\n" for number, cue in enumerate(cues, 1))


def cues_of(text):
    return [block.partition("-->")[2].partition("\n")[2] for block in re.split("\n\n+", text.strip()) if "-->" in block]


def timings_of(text):
    return re.findall(r".*-->.*", text)
