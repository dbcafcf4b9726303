"""The taxonomy that maps free text to genres."""

import re
import unicodedata
from collections.abc import Iterable

from pianofi.errors import UsageError

# Phrases are matched as whole words, after case, accents and punctuation are taken out.
GENRES = {
    "blues": ("blues", "boogie"),
    "classical": (
        "classical",
        "baroque",
        "opera",
        "symphony",
        "orchestral",
        "chamber music",
        "klassik",
        "classique",
        "クラシック",
    ),
    "country": ("country", "bluegrass", "americana"),
    "disco": ("disco",),
    "electronic": (
        "electronic",
        "electronica",
        "electro",
        "edm",
        "dance",
        "house",
        "techno",
        "trance",
        "dubstep",
        "ambient",
        "drum and bass",
        "dnb",
    ),
    "folk": ("folk", "singer songwriter", "celtic"),
    "hiphop": ("hiphop", "hip hop", "rap", "trap"),
    "jazz": ("jazz", "swing", "bebop", "big band", "bossa nova", "ジャズ"),
    "latin": ("latin", "latino", "salsa", "samba", "tango", "reggaeton", "bachata"),
    "metal": ("metal", "metalcore"),
    "pop": ("pop", "jpop", "kpop", "cpop", "mandopop", "cantopop", "synthpop", "britpop", "ポップ", "流行"),
    "reggae": ("reggae", "ska", "dub", "dancehall"),
    "rock": ("rock", "jrock", "punk", "grunge", "alternative", "indie", "rockabilly", "ロック", "摇滚"),
    "soul": ("soul", "r and b", "rnb", "rhythm and blues", "funk", "motown", "gospel"),
}
ID3_NUMBERS = {
    0: "blues", 1: "rock", 2: "country", 3: "electronic", 4: "disco", 5: "soul", 6: "rock", 7: "hiphop", 8: "jazz",
    9: "metal", 13: "pop", 14: "soul", 15: "hiphop", 16: "reggae", 17: "rock", 18: "electronic", 20: "rock",
    21: "reggae", 22: "metal", 26: "electronic", 31: "electronic", 32: "classical", 35: "electronic", 38: "soul",
    40: "rock", 42: "soul", 43: "rock", 52: "electronic", 78: "rock", 79: "rock", 80: "folk", 83: "jazz", 85: "jazz",
    86: "latin", 89: "country", 103: "classical", 137: "metal", 146: "pop",
}  # fmt: skip

_GENRE_OF_PHRASE = {phrase: genre for genre, phrases in GENRES.items() for phrase in phrases}
_PHRASES = re.compile(rf"\b({'|'.join(sorted(_GENRE_OF_PHRASE, key=len, reverse=True))})\b")


def genres_in(text: str) -> list[str]:
    """Every genre that a tag names, in order: "Pop/Rock" names two, "(17)" one, and "Other" none."""
    if number := re.fullmatch(r"\s*\(?([0-9]{1,3})\)?\s*", text):
        return [genre] if (genre := ID3_NUMBERS.get(int(number[1]))) else []
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    words = re.sub(r"[\W_]+", " ", unicodedata.normalize("NFC", unaccented).replace("&", " and "))
    return list(dict.fromkeys(_GENRE_OF_PHRASE[phrase] for phrase in _PHRASES.findall(words)))


def named_genres(names: Iterable[str]) -> list[str]:
    """The genres that a caller asked for, each of which must be known."""
    genres = []
    for name in names:
        if not (found := genres_in(name)):
            raise UsageError(f"unknown genre {name!r}; the genres are {', '.join(GENRES)}")
        genres += found
    return list(dict.fromkeys(genres))
