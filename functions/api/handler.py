"""Serves the API, the landing page and the console."""

import os

from vouchflow.base import collector

with collector.starting_up():
    from vouchflow.aws.function import Function
    from vouchflow.aws.gateway import Gateway

    handle = Gateway(Function(os.environ)).answer
