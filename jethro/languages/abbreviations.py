"""Words that tell whether a full stop ends a sentence. They add to sentencex's lists, which cover 31 languages."""

from functools import lru_cache

# These stand before a name in any language, since names are often left in English.
_TITLES = "Mr Mrs Ms Mx Dr Prof St Mt Gen Gov Sen Rep Rev Capt Col Lt Sgt Mme Mlle v vs"

# Abbreviations that a name or a number follows. One in small letters also matches with a capital.
_SERBO_CROATIAN = "br dr gđa gđica gosp ing mr npr odn prof str sv tel tj tzv ul бр др нпр проф св стр тзв тј ул"
_ABBREVIATIONS = {
    "af": "bl bv dr ds me mev mnr nr prof",
    "az": "akad dos küç məs prof səh",
    "be": "вул гл імя напр праф св стар",
    "bn": "ডা ড মো মোছা",
    "bs": _SERBO_CROATIAN,
    "ca": "av dr dra núm pàg sr sra srta",
    "cs": "Bc č čl doc gen Ing JUDr kpt Mgr mj mjr MUDr nám např npor odst p PhDr pí plk por pplk prof resp RNDr sl "
    "str sv tel tj tzn tzv ul",
    "de": "Abb Abs Bd bspw Fa Fr Hl Hr inkl Kap Tel zzgl",
    "en": "approx Ch Eq Vol",
    "es": "EE Gral Lic Ing Dña Sto Sta",
    "et": "dr hr lk nn nr nt pr prof tel vt",
    "fr": "Me Mgr MM Mmes Pr Ste bd cf",
    "gl": "dra núm páx sr sra",
    "he": "גב עמ פרופ רח",
    "hi": "डॉ डा प्रो पं श्री स्व रु",
    "hr": _SERBO_CROATIAN,
    "hu": "dr id ifj ill kb krt ld özv pl prof sz Szt tel u ún vö",
    "id": "Bpk dr Dra Drs Hj hlm Ir Jend Jl Kab Kec No Ny Rp Sdr Tn Yth",
    "is": "bls dr hr nr sbr skv sr",
    "it": "avv dott ing on sig",
    "lt": "doc dr gerb nr prof psl pvz šv tel žr",
    "lv": "dr lpp nr piem prof sk sv tālr",
    "mk": "бр др проф св стр ул",
    "mr": "डॉ प्रा पं श्री सौ रु",
    "ms": "Bhd En Hj Jln No Pn Sdn Tn",
    "nb": "ca dr evt hr inkl jf kap kl nr pga prof tlf",
    "nl": "dhr mevr mw",
    "nn": "ca dr evt inkl jf kap kl nr pga prof tlf",
    "pt": "Av Ilmo Jr pág Profa Srta Sta",
    "ro": "art bd dl dna dr dra ex ing jud nr pag prof sf str tel",
    "ru": "англ ген им исп лат напр нем рис св ст табл франц",
    "sl": "dr ga gdč mag npr oz prof st str sv št tel tj ul",
    "sq": "dr fq nr prof rr z znj",
    "sr": _SERBO_CROATIAN,
    "sv": "ca dr inkl jfr kap kl nr prof resp sid tel",
    "tr": "Alb Apt Av bkz Cad Doç Hz Mah No Op Org örn Sn Sok Tel Uzm Yrd",
    "uk": "англ вул ім проф св",
    "vi": "BS GS PGS ThS TP Tp TS",
}

# Words that are no names, so that their capital shows a new sentence even after an initial or an ordinal.
_SENTENCE_OPENERS = {
    "cs": "Ale Je Jeho Na Pak Po Podle Potom Ten To Ve",
    "de": "Aber Allerdings Als Am Auch Auf Aus Außerdem Bei Bis Da Dabei Daher Damit Danach Dann Das Dem Den Denn Der "
    "Deshalb Die Dies Diese Dieser Dieses Doch Dort Du Ein Eine Er Es Für Heute Hier Ich Ihr Im In Jetzt Man Mit Nach "
    "Nun Nur Seit Sie So Später Trotzdem Um Und Vor Warum Was Wenn Wer Wie Wir Zu Zudem",
    "es": "Además Después El Ella En Entonces Es Esta Este Esto Las Los Luego No Pero Por Se Su Un Una Yo",
    "fr": "Alors Ce Cela Cette Dans Elle Elles En Ensuite Et Il Ils Je Les Mais Nous On Pour Puis Un Une Vous",
    "hu": "A Az Aztán Ez Ezt Majd Nem",
    "it": "Gli Il In Io Lei Lui Ma Non Per Poi Questa Questo Un Una",
    "nl": "Daarna Dat Deze Dit Een Er Het Hij Ik Maar We Wij Ze Zij",
    "pl": "Ale Na Nie On Ona Potem Ten To",
    "pt": "As Depois Ela Ele Eles Em Então Esta Este Eu Isso Mas Não Os Um Uma",
    "ru": "Но Мы Он Она Они Однако Потом Затем Это",
    "tr": "Ama Ancak Bu O Sonra",
}


@lru_cache(maxsize=256)
def abbreviations(language: str) -> frozenset[str]:
    words = f"{_TITLES} {_ABBREVIATIONS.get(language, '')}".split()
    return frozenset([*words, *(word.capitalize() for word in words if word.islower() and len(word) > 1)])


@lru_cache(maxsize=256)
def sentence_openers(language: str) -> frozenset[str]:
    return frozenset(_SENTENCE_OPENERS.get(language, "").split())
