"""The metadata in the header of a TEI or other XML document."""

from xml.etree.ElementTree import Element

# Where each field may stand, the best place first. The names are in lower case.
_PLACES = {
    "title": (".//titlestmt/title[@type='main']", ".//titlestmt/title", ".//title"),
    "author": (".//titlestmt/author", ".//author", ".//correspaction[@type='sent']/persname"),
    # The file's own publication comes last: it mostly dates the digital edition, not the text.
    "date": (
        ".//creation//date",
        ".//creation",
        ".//correspaction//date",
        ".//origdate",
        ".//sourcedesc//*[@type='firstEdition']//date",
        ".//sourcedesc//date",
        ".//settingdesc//date",
        ".//publicationstmt//date",
    ),
}
_DATES = ("when", "when-iso", "date", "value", "from", "notbefore")


def fields(header: Element) -> dict[str, str]:
    """TEI's title, author and date; of any other header, each element that holds only text."""
    if header.tag != "teiheader":
        leaves = (element for element in header.iterfind(".//*") if not len(element))
        return {leaf.tag: value for leaf in leaves if (value := _value(leaf))}
    found = {}
    for field, paths in _PLACES.items():
        values = (_value(element) for path in paths for element in header.iterfind(path))
        if value := next(filter(None, values), ""):
            found[field] = value
    return found


def _value(element: Element) -> str:
    if element.tag in ("date", "origdate", "creation"):
        if date := next(filter(None, map(element.get, _DATES)), None):
            return date
        if element.tag == "creation":  # Its text describes the circumstances.
            return ""
    for identifier in element.iter("idno"):
        identifier.text = ""
    return " ".join(" ".join(element.itertext()).split()).replace(" ,", ",")
