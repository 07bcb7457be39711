"""Serves the API, the landing page and the console."""

import gc
import os

# What the imports create lives as long as the process, so looking for garbage in it only slows a cold start.
gc.disable()

from vouchflow.aws.function import Function  # noqa: E402
from vouchflow.aws.gateway import Gateway  # noqa: E402

handle = Gateway(Function(os.environ)).answer

gc.freeze()
gc.enable()
