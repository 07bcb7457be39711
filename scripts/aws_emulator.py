"""Starts ministack, in its own environment, with each layer unpacked only once.

Lambda mounts a layer. ministack unpacks its 10,000 files for every worker, which takes seconds each and
stalls a wide workflow. So each worker is handed a layer of one file, which points at a shared copy.
"""

import io
import tempfile
import threading
from functools import cache
from zipfile import ZipFile

from ministack.app import main
from ministack.services import lambda_svc

_deployed_layer = lambda_svc._resolve_layer_zip
_unpacking = threading.Lock()


@cache
def _pointer_to(layer: bytes) -> bytes:
    folder = tempfile.mkdtemp(prefix="layer-")
    with ZipFile(io.BytesIO(layer)) as archive:
        archive.extractall(folder)
    pointer = io.BytesIO()
    with ZipFile(pointer, "w") as archive:
        line = f"import sys; sys.path.insert(0, {folder + '/python'!r})"
        archive.writestr("python/lib/python3.13/site-packages/layer.pth", line)
    return pointer.getvalue()


def _shared_layer(reference: object) -> bytes:
    with _unpacking:
        return _pointer_to(_deployed_layer(reference))


if __name__ == "__main__":
    lambda_svc._resolve_layer_zip = _shared_layer
    main()
