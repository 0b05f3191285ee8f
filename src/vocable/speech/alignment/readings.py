"""The spoken forms of numbers, and the choice among a word's forms by what was heard."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from difflib import SequenceMatcher
from functools import lru_cache
from typing import TypeAlias

from vocable._util.extras import require
from vocable.errors import UsageError, WrongTypeError, shown

Readings: TypeAlias = Callable[[str], Sequence[str] | None]

_NUMBER = re.compile(
    r"([$€£¥₹]?)(\d{1,15}(?:[.,]\d{1,9}){0,5})([$€£¥₹%]|st|nd|rd|th|er|re|ème|e|[ºª]|'?s)?", re.IGNORECASE
)
_CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}
_PERCENT = {
    "en": "percent|per cent", "de": "Prozent", "fr": "pour cent", "es": "por ciento", "pt": "por cento",
    "it": "per cento|percento", "nl": "procent", "sv": "procent", "da": "procent", "no": "prosent", "id": "persen",
    "pl": "procent|procenty", "cs": "procent|procenta|procento", "ru": "процентов|процента|процент",
}  # fmt: skip


def number_readings(language: str) -> Readings:
    """Return a `readings` for numbers, years, ordinals, amounts and percentages, made with the package num2words.

    It gives the forms that a speaker might choose, and None for any other word. num2words does not inflect them.
    Percentages are read in 13 European languages and Indonesian.

    Args:
        language: A code such as "en", "de" or "pt-BR".

    Raises:
        MissingExtraError: num2words is not installed.
        UsageError: It does not have the language.

    Examples:
        >>> number_readings("en")("$42")
        ['forty two dollars']
    """
    package = require("num2words", extra="numbers", purpose="reading numbers")
    code = str(language).replace("-", "_")
    base = code.partition("_")[0].lower()
    if (code := code if code in package.CONVERTER_CLASSES else base) not in package.CONVERTER_CLASSES:
        raise UsageError(f"numbers can be read in {', '.join(package.CONVERTER_CLASSES)}, but not in {shown(language)}")

    def say(value: object, **options: object) -> list[str]:
        with suppress(Exception):  # each language lacks some forms, and fails in its own way
            return [package.num2words(value, lang=code, **options)]
        return []

    @lru_cache(maxsize=1 << 16)
    def readings(word: str) -> list[str] | None:
        if not (match := _NUMBER.fullmatch(word)):
            return None
        forms = [
            " ".join(re.sub("[-,]", " ", form).split())
            for form in _list_forms(say, base, match[2], match[1] or (match[3] or "").lower())
        ]
        return (
            list(dict.fromkeys(other for form in forms for other in (_vary_english(form) if base == "en" else [form])))
            or None
        )

    return readings


def _list_forms(say: Callable[..., list[str]], language: str, digits: str, sign: str) -> Iterator[str]:
    # The last mark may group thousands or start decimals, and the audio decides.
    whole, decimals = re.fullmatch(r"(.*?)(?:[.,](\d+))?", digits).groups()  # type: ignore[union-attr]
    values: list[int | Decimal] = [int(re.sub("[.,]", "", digits))] if not decimals or len(decimals) == 3 else []
    values += [Decimal(f"{re.sub('[.,]', '', whole)}.{decimals}")] if decimals else []
    for value in values:
        if sign in _CURRENCIES:
            for form in say(Decimal(value), to="currency", currency=_CURRENCIES[sign], separator="|"):
                units, _, cents = form.partition("|")
                yield from (
                    [units] if value == int(value) else [f"{units} {cents}", f"{units} {cents.rpartition(' ')[0]}"]
                )
                yield from say(Decimal(value), to="currency", currency=_CURRENCIES[sign]) if value != int(value) else ()
                yield from [f"{units} and {cents}"] * (language == "en" and value != int(value))
        elif sign == "%":
            yield from (
                f"{form} {unit}" for form in say(value) for unit in _PERCENT.get(language, "").split("|") if unit
            )
        elif sign in ("s", "'s"):
            yield from (re.sub("y$", "ie", form) + "s" for form in say(value, to="year") if language == "en")
        elif sign:
            yield from say(value, to="ordinal")
        else:
            yield from say(value)
            if digits.isdigit():
                yield from (*(say(value, to="year") if len(digits) == 4 else ()), *say(value, to="ordinal"))
                yield " ".join(form for digit in digits for form in say(int(digit)))


def _vary_english(form: str) -> Iterator[str]:
    for plain in (form, form.replace(" and ", " ")):
        yield from (plain, re.sub("^one (?=hundred|thousand|million)", "a ", plain), plain.replace("zero", "oh"))


def list_forms(readings: Readings, word: str) -> list[str]:
    """Return what `readings` gives for `word`. Raises WrongTypeError unless that is None or a list of texts."""
    forms = readings(word) or ()
    if isinstance(forms, str) or not all(isinstance(form, str) and form.strip() for form in forms):
        raise WrongTypeError(f"readings must give a list of texts or None, but gave {shown(forms)} for {shown(word)}")
    return list(forms)


def choose_forms(choices: Sequence[Sequence[str]], heard: str) -> list[str]:
    """Return the form of each of some neighbouring words that together come closest to `heard`.

    >>> choose_forms([["two", "second"], ["ten", "one oh"]], "SECONDTEN")
    ['second', 'ten']
    """
    chosen, matcher = [forms[0] for forms in choices], SequenceMatcher(None, "", _keep_letters(heard), autojunk=False)

    def measure(at: int, form: str) -> float:
        matcher.set_seq1(_keep_letters("".join([*chosen[:at], form, *chosen[at + 1 :]])))
        return matcher.ratio()

    for at in [*range(len(choices))] * min(len(choices), 2):
        chosen[at] = max(choices[at], key=lambda form, at=at: measure(at, form))  # type: ignore[misc]
    return chosen


def _keep_letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
