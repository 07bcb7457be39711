"""A search that kills its whole process, as running out of memory would."""

import os
import tempfile
from pathlib import Path

from vouchflow.sdk import Provider, define_provider


class Crashing(Provider):
    """Dies every time for the query `always`, and the first time for one that starts with `once`."""

    async def search(self, request, call):
        if request.query == "always" or (request.query.startswith("once") and _is_first(request.query)):
            os._exit(1)
        return {"results": []}


def _is_first(query):
    mark = Path(tempfile.gettempdir(), query)
    if mark.exists():
        return False
    mark.touch()
    return True


provider = define_provider(name="crashing", capabilities=["web.search"], create=Crashing)
