"""What the features of a file are called."""

from collections import Counter
from typing import Any

from ..errors import GeotweetsError

Properties = dict[str, list[Any]]

_CODE_WORDS = ("geoid", "fips", "iso", "code", "id")


def chosen_names(properties: Properties, key: str, features: int) -> list[str]:
    names = [_text(value) for value in properties.get(key, [None] * features)]
    if lacking := names.count(None):
        raise GeotweetsError(
            f"{lacking} of {features} polygons lack the property {key}.",
            f"Its properties are: {', '.join(properties) or 'none'}.",
        )
    return [str(name) for name in names]


def unique_key(properties: Properties) -> str | None:
    """The property that best tells all features apart: a name, else their id, else a code."""

    def is_unique(values: list[Any]) -> bool:
        is_label = all(type(value) in (str, int) and value != "" for value in values)
        return is_label and len(set(values)) == len(values)

    def rank(key: str) -> tuple[object, ...]:
        word, values = key.lower(), properties[key]
        code = next((n for n, each in enumerate(_CODE_WORDS) if each in word), len(_CODE_WORDS))
        is_text = isinstance(values[0], str)
        is_name = is_text and "name" in word
        # The shorter of such as GEOID and AFFGEOID is the one that other tables have.
        return not is_name, word not in ("name", "id"), not is_text, code, len(key)

    unique = [key for key in properties if is_unique(properties[key])]
    return min((key for key in unique if _may_name(key, properties[key])), key=rank, default=None)


def numbered_names(properties: Properties, features: int) -> list[str]:
    """The most telling text, with the feature's number where that is missing or not enough."""

    def fitness(key: str) -> tuple[bool, bool, int]:
        texts = {value for value in properties[key] if isinstance(value, str)}
        return key.lower() == "name", bool(texts) and "name" in key.lower(), len(texts)

    values = properties[max(properties, key=fitness)] if properties else [None] * features
    names = [value if isinstance(value, str) else str(n) for n, value in enumerate(values, start=1)]
    uses = Counter(names)
    return [f"{name} ({n})" if uses[name] > 1 else name for n, name in enumerate(names, start=1)]


def _may_name(key: str, values: list[Any]) -> bool:
    """A population or an area is often unique too."""
    return isinstance(values[0], str) or any(word in key.lower() for word in _CODE_WORDS)


def _text(value: Any) -> str | None:
    """A column of integers with gaps comes as floats, with NaN in the gaps."""
    if value is None or value != value:
        return None
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
