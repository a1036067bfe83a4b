"""A workbook's number as its format shows it, such as 007.10 for 7.1 in the format `000.00`."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|.', re.IGNORECASE | re.DOTALL)
# Dates, exponents, fractions, conditions and Chinese numerals. A number in such a format is read as its plain digits.
_UNSUPPORTED = re.compile(r"[ymdhse/]|\[([<>=]|[hms]+\]|DBNum).*", re.IGNORECASE)
_DIGITS = {"0": "0", "#": "", "?": ""}  # each place for a digit, and what it shows when the number has none for it
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


def changes_digits(code: str) -> bool:
    """Whether `shown` may give anything but a number's plain digits in this format."""
    sections = _sections(code)
    is_supported = not any(_UNSUPPORTED.fullmatch(token) for section in sections for token in section)
    return is_supported and code.lower() not in ("", "general", "@")


@lru_cache(maxsize=256)
def pads_with_zeros(code: str) -> bool:
    """Whether it is a format for codes, such as `000`, and not for amounts."""
    whole, _ = _around_point(_sections(code)[0])
    return whole.count("0") > 1


def shown(number: float, code: str) -> str:
    """The number in a format that `changes_digits`, without the spaces that only align it."""
    sections = _sections(code)  # for positive numbers, negative ones and zero
    chosen = 1 if number < 0 and len(sections) > 1 else 2 if number == 0 and len(sections) > 2 else 0
    tokens = sections[chosen]
    value = abs(Decimal(f"{number:.15g}")).scaleb(2 * tokens.count("%"))
    sign = "-" * (number < 0 and chosen == 0)
    if not any(token in _DIGITS for token in tokens):
        plain = f"{value:f}"
        return sign + "".join(plain if t.lower() in ("general", "@") else _literal(t) for t in tokens).strip()

    last = max(index for index, token in enumerate(tokens) if token in _DIGITS)
    value = value.scaleb(-3 * tokens[last:].count(","))  # a comma after the digits counts in thousands
    whole, fraction = _around_point(tokens)
    places = sum(token in _DIGITS for token in fraction)
    rounded = _ROUNDING.quantize(value, Decimal(1).scaleb(-places))
    before, _, after = f"{rounded:f}".partition(".")
    text = _whole_part(whole, before.lstrip("0"), is_grouped="," in tokens[:last])
    if "." in tokens:
        text += "." + "".join(_filled(fraction, after.rstrip("0")))
    return sign * bool(rounded) + text.strip()


@lru_cache(maxsize=256)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _around_point(tokens: list[str]) -> tuple[list[str], list[str]]:
    point = tokens.index(".") if "." in tokens else len(tokens)
    return tokens[:point], tokens[point + 1 :]


def _whole_part(tokens: list[str], digits: str, is_grouped: bool) -> str:
    """The places are filled from the right, and the first takes all the digits that are left."""
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(map(_literal, tokens)) + digits
    pieces = _filled(tokens[::-1], digits[::-1])[::-1]
    first, end = places[0], places[-1] + 1
    number = digits[: -len(places)] + "".join(pieces[first:end])
    if is_grouped:
        number = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", number)
    return "".join([*pieces[:first], number, *pieces[end:]])


def _filled(tokens: list[str], digits: str) -> list[str]:
    remaining = iter(digits)
    return [next(remaining, _DIGITS[token]) if token in _DIGITS else _literal(token) for token in tokens]


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and its locale, as in [$¥-804]
        return token[2:-1].partition("-")[0]
    if token[0] in '"\\':
        return token[1:].removesuffix('"' if token[0] == '"' else "")
    return "" if token[0] in "[_*," else token  # colours, padding, and the mark for thousands
