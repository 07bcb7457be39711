"""Serves the API, the landing page and the console."""

import os

from vouchflow.aws.function import Function
from vouchflow.aws.gateway import Gateway

handle = Gateway(Function(os.environ)).answer
