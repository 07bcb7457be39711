"""What the readers of web pages share. Each reports a page's own failure inside a reply of 200."""

from vouchflow.providers.builtin.rejection import shorten
from vouchflow.sdk import PageOutput, ProviderError


def unreadable_page(vendor: str, reason: str, *, is_missing: bool = False) -> ProviderError:
    message = f"{vendor} could not read the page: {shorten(reason)}"
    return ProviderError("not_found" if is_missing else "provider_error", message)


def page_output(vendor: str, url: str, title: str, content: str) -> PageOutput:
    if not content.strip():
        raise unreadable_page(vendor, "it has no text.")
    return PageOutput(url=url, title=title, content=content)
