"""The names in a language switcher. Each language is named in itself there, so that its readers can find it."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import pairwise

from jethro.text import normalize
from jethro_parser.document.marks import BREAK, Kind
from jethro_parser.document.model import Passage
from jethro_parser.inline.pieces import Token


def _names(names: str) -> frozenset[str]:
    return frozenset(name.replace("_", " ") for name in names.split())


# From CLDR, which takes a second to load for so many languages. Tests compare a sample with it.
OWN_NAMES = _names("""
    aragonés asturianu asụsụ_igbo avañe’ẽ azərbaycan bamanakan basa_sunda bosanski brezhoneg català
    chishona corsu cymraeg dansk davvisámegiella deutsch diné_bizaad eesti español euskara eʋegbe
    français frysk føroyskt gaeilge gaelg galego gàidhlig gĩgĩkũyũ hrvatski ikinyarwanda ikirundi
    isindebele isixhosa isizulu italiano jawa kernewek kiswahili kreyòl_ayisyen kurdî latviešu
    lea_fakatonga lietuvių lingála luganda lëtzebuergesch magyar malti melayu nederlands norsk
    norsk_bokmål norsk_nynorsk oromoo o‘zbek polski português pulaar qafar română rumantsch runasimi
    sardu sesotho setswana shqip siswati slovenčina slovenščina soomaali suomi svenska sängö
    tiếng_việt tshiluba tshivenḓa türkmen_dili türkçe vahcuengh walon xitsonga èdè_yorùbá íslenska
    čeština ελληνικά аԥсшәа башҡорт беларуская български ирон кыргызча македонски монгол нохчийн
    русский српски татар тоҷикӣ українська церковнослове́нскїй чӑваш_чӗлхи қазақ_тілі հայերեն ייִדיש
    עברית ئۇيغۇرچە اردو العربية سنڌي فارسی پښتو کوردیی_ناوەندی کٲشُر ދިވެހިބަސް नेपाली मराठी
    संस्कृत_भाषा हिन्दी অসমীয়া বাংলা ਪੰਜਾਬੀ ગુજરાતી ଓଡ଼ିଆ தமிழ் తెలుగు ಕನ್ನಡ മലയാളം සිංහල ไทย ລາວ
    བོད་སྐད་ རྫོང་ཁ မြန်မာ ქართული ትግርኛ አማርኛ ᐃᓄᒃᑎᑐᑦ ខ្មែរ 中文 日本語 简体中文 粵語 繁體中文 ꆈꌠꉙ 한국어
""")
# These are also English words, so a list of languages or countries may have them. They are no sign of a switcher.
ALSO_ENGLISH = _names("""
    afrikaans akan cebuano english esperanto filipino hausa ido indonesia interlingua interlingue
    kalaallisut latina malagasy māori nyanja occitan volapük wolof
""")
_NAMES = OWN_NAMES | ALSO_ENGLISH
_LONGEST_SWITCHER, _LONGEST_NAME, _NEAR = 1000, 50, 1500
_SEPARATOR = re.compile(r"[|·•/:\n]| [-–] |<br ?/?>")
_LABEL_IN_SOURCE = re.compile(r"[^<>\[\]|·•/:*\r\n\t-]++")
_DECORATION = re.compile(r"^bahasa |\([^()]*+\)|[\U0001F1E6-\U0001F1FF\ufffc\u200e\u200f✓✔]")


def own_name(label: str) -> str:
    """The name in small letters, if a label is one, with or without a region or a flag."""
    if len(label) > _LONGEST_NAME:
        return ""
    name = _DECORATION.sub("", normalize("NFC", label.strip().casefold())).strip()
    return name if name in _NAMES else ""


class Switchers:
    def __init__(self, source: str) -> None:
        self._source = source
        self._near: tuple[int, set[str]] = -1, set()  # a stretch of the source, and the names around it

    def find_names(self, passage: Passage) -> Iterator[Token]:
        """The labels that name a language in itself, where another such label is near."""
        text = passage.text
        if len(text) > _LONGEST_SWITCHER or text.endswith((".", "?", "!")):
            return
        edges = {0, len(text), *(edge for each in _SEPARATOR.finditer(text) for edge in each.span())}
        for first, second in pairwise(mark for mark in passage.marks if mark.kind in (Kind.OPEN, Kind.CLOSE)):
            is_side_by_side = (first.kind, second.kind) == (Kind.CLOSE, Kind.OPEN)
            if is_side_by_side and not text[first.offset : second.offset].strip():
                edges.add(second.offset)
        for start, end in pairwise(sorted(edges)):
            label = text[start:end]
            if (name := own_name(label)) and len(near := self._names_near(passage) | {name}) > 1 and near & OWN_NAMES:
                yield Token(end - len(label.lstrip()), start + len(label.rstrip()), Kind.ATOM, BREAK)

    def _names_near(self, passage: Passage) -> set[str]:
        stretch = passage.start // _NEAR
        if stretch != self._near[0]:
            around = unescape(self._source[max(stretch - 1, 0) * _NEAR : (stretch + 2) * _NEAR])
            self._near = stretch, set(map(own_name, _LABEL_IN_SOURCE.findall(around))) - {""}
        return self._near[1]
