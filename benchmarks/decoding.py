"""How many small tables each way of finding an encoding reads letter for letter."""

from collections.abc import Callable
from typing import Any

import chardet
import charset_normalizer

from benchmarks.code_pages import lone_words, tables
from causalda_core.decoding import ENCODINGS, encoding_of

Detector = Callable[[bytes], str | None]


def _chardet(**arguments: Any) -> Detector:
    return lambda content: chardet.detect(content, **arguments)["encoding"]


def _normalizer(**arguments: Any) -> Detector:
    return lambda content: getattr(charset_normalizer.from_bytes(content, **arguments).best(), "encoding", None)


DETECTORS = {
    "charset-normalizer": _normalizer(),
    "charset-normalizer, our candidates": _normalizer(cp_isolation=list(ENCODINGS)),
    "chardet": _chardet(),
    "chardet, the web's encodings": _chardet(encoding_era=chardet.EncodingEra.MODERN_WEB),
    "chardet, our candidates": _chardet(include_encodings=ENCODINGS),
    "chardet, our candidates and sample": encoding_of,
}


def misread(detector: Detector, cases: dict[str, tuple[str, bytes]]) -> list[str]:
    texts = {name: content.decode(detector(content) or "ascii", "replace") for name, (_, content) in cases.items()}
    return [name for name, text in texts.items() if text.removeprefix("\ufeff") != cases[name][0]]


def main() -> None:
    groups = {"12 rows": tables(12), "200 rows": tables(200), "one Western word": lone_words()}
    for title, detector in DETECTORS.items():
        right = [f"{name}: {len(cases) - len(misread(detector, cases))}/{len(cases)}" for name, cases in groups.items()]
        print(f"{title:36}", *right, sep="  ")
    print(
        "What causalda misreads:",
        *{name for cases in groups.values() for name in misread(encoding_of, cases)},
        sep="\n  ",
    )


if __name__ == "__main__":
    main()
