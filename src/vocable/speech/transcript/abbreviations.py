"""The full stops that end an abbreviation or an ordinal number, and not a sentence."""

import re
from collections.abc import Sequence

_MONTH = "jan|jän|feb|fév|mar|mär|mrz|apr|avr|ma[iyj]|jun|jul|juil|aug|sep|o[ck]t|nov|de[cz]|déc"
# Initials, titles and other words that something always follows. Those that are also plain words need their capital.
_BEFORE_ANYTHING = re.compile(
    r"\W*(?:(?i:[^\W\di]|(?:[^\W\d]\.)+[^\W\d]|mrs?|ms|dr|prof|st|vs|mt|mme|mlle|sra?|srta|dra|approx|cf|bzw|vgl|ggf"
    r"|evtl|inkl|ул|проф)|Capt|Col|Gen|Gov|Hon|Lt|Pres|Rep|Rev|Sen|Sgt|Ft|Fr|Hr|Sig|Dott|ca|sog)\."
)
_BEFORE_NUMBER = re.compile(
    rf"\W*(?:{_MONTH}|sept|janv|févr|nos?|nr|núm|fig|vol|pp|art|ch|sec|eq|abs|abb|kap|tel|ca|[0-9]{{1,2}})\.", re.I
)
# German writes an ordinal as "3.", and the noun after it with a capital, so only the words around it tell.
_ORDINAL = re.compile(r"\W*[0-9]{1,3}\.")
_BEFORE_ORDINAL = re.compile(r"\W*(?:[ai]m|vom|zu[mr]|beim|ins|d(?:e[mnrs]|ie|as)|(?:[dms]?ein|ihr|unser|jed)e[mnrs]?)")
_AFTER_ORDINAL = re.compile(
    r"(?:(?:jan|jän|feb)(?:n?er|r?uar)|märz|april|ma[ij]|ju[nl]i|august|(?:sept|nov|de[czs])ember|oktober)\b", re.I
)


def is_inside_sentence(before: Sequence[str], word: str) -> bool:
    """Return whether `word` goes on with the sentence, though the last of the words `before` it ends in a stop.

    >>> is_inside_sentence(["am", "3."], "Tag"), is_inside_sentence(["I", "am", "3."], "Then")
    (True, False)
    """
    third, second, last = ["", "", "", *before][-3:]
    if word[0].isdigit() and _BEFORE_NUMBER.fullmatch(last):
        return True
    if _ORDINAL.fullmatch(last):
        is_english = third.lower() == "i"  # as in "I am 42."
        return bool(_AFTER_ORDINAL.match(word) or (_BEFORE_ORDINAL.fullmatch(second.lower()) and not is_english))
    # Only where there are capitals is one letter an initial. In Korean it is a whole word.
    return last.lower() != last.upper() and _BEFORE_ANYTHING.fullmatch(last) is not None
