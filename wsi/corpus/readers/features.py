"""The column types of Hugging Face data sets, as `Features.to_dict` and saved files give them."""

from collections.abc import Mapping
from typing import Any

Features = Mapping[str, Any]
Labels = dict[str, list[str]]  # The names of each column's classes.

_MEDIA = ("Audio", "Image", "Video", "Pdf", "Nifti")


def media_columns(features: Features) -> list[str]:
    """The columns with sound or pictures, which are large and need other libraries to decode."""
    return [column for column, feature in features.items() if _has_media(feature)]


def _has_media(feature: Any) -> bool:
    if isinstance(feature, Mapping):
        return feature.get("_type") in _MEDIA or any(map(_has_media, feature.values()))
    return isinstance(feature, list) and any(map(_has_media, feature))


def class_labels(features: Features) -> Labels:
    """The columns that hold the number of a class, or a list of such numbers."""
    labels = {}
    for column, feature in features.items():
        item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if isinstance(item, Mapping) and item.get("_type") == "ClassLabel" and item.get("names"):
            labels[column] = item["names"]
    return labels


def with_label_names(row: dict[str, Any], labels: Labels) -> dict[str, Any]:
    named = {column: _name(row[column], names) for column, names in labels.items() if column in row}
    return row | named if named else row


def _name(label: Any, names: list[str]) -> Any:
    if isinstance(label, list):
        return [_name(each, names) for each in label]
    if not isinstance(label, int):
        return label
    return names[label] if 0 <= label < len(names) else None  # Unlabelled rows have -1.
