"""The little web that the fakes of search engines and readers know."""

from typing import NamedTuple


class Page(NamedTuple):
    url: str
    title: str
    text: str


PAGES = (
    Page(
        "https://example.org/heat-pumps/basics",
        "How heat pumps work",
        "A heat pump moves heat from outdoor air into a building, and gives about three units of heat "
        "for each unit of electricity.",
    ),
    Page(
        "https://example.org/heat-pumps/cold",
        "Heat pumps in cold weather",
        "Cold-climate models keep working at minus 25 degrees Celsius, though less efficiently.",
    ),
    Page(
        "https://example.org/heat-pumps/costs",
        "What a heat pump costs",
        "Installing one costs more than a gas boiler, and running it often costs less.",
    ),
)


def page_at(url):
    """Every address holds a page, but for those that end in `/missing`."""
    if url.endswith("/missing"):
        return None
    return next((page for page in PAGES if page.url == url), Page(url, "A page", f"The text of {url}."))
