"""The API and the console behind API Gateway."""

import logging
from typing import Any, cast

from mangum import Mangum
from mangum.types import ASGI

from vouchflow.api.app import create_app
from vouchflow.aws.function import Function
from vouchflow.base.errors import VouchflowError
from vouchflow.base.jsondata import JsonObject
from vouchflow.base.logs import log_context
from vouchflow.base.settings import Settings

logger = logging.getLogger(__name__)


class Gateway:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._serve(Settings())

    def answer(self, event: JsonObject, context: Any) -> JsonObject:
        with log_context(function=context.function_name, invocation_id=context.aws_request_id):
            try:
                settings = self._function.loop.run_until_complete(self._function.settings())
            except VouchflowError as error:
                # The app still serves /health, and gives this error for each route that needs the service.
                logger.error("The settings could not be loaded", extra={"cause": error.message})
            else:
                if settings.cors_origins != self._cors_origins:
                    self._serve(settings)
            return self._adapter(event, context)

    def _serve(self, settings: Settings) -> None:
        app = create_app(self._function.service, settings, storage_origin=self._function.blobs.origin)
        self._cors_origins = settings.cors_origins
        # Every body leaves as base64. Escaped as text, 4 MiB of JSON could pass Lambda's limit of 6 MB.
        self._adapter = Mangum(cast(ASGI, app), lifespan="off", text_mime_types=["none/none"])
