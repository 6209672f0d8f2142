import random

import regex

from jethro_parser.document.patterns import any_of


def test_any_of_finds_the_longest_word_that_fits():
    draw = random.Random(1)

    def word():
        return "".join(draw.choices("ab .é", k=draw.randint(1, 4)))

    for _ in range(300):
        words = [word() for _ in range(draw.randint(0, 12))]
        pattern = regex.compile(f"{any_of(words)}(?!b)")
        for text in (word() + word() for _ in range(10)):
            fitting = [each for each in words if text.startswith(each) and not text.startswith(f"{each}b")]
            match = pattern.match(text)
            assert (match and match[0]) == max(fitting, key=len, default=None)
