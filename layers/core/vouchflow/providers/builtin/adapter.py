"""The base of the vendors' adapters: one JSON request, and its reply read into a declared shape."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

import httpx2
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from vouchflow.providers.builtin.rejection import Rejection
from vouchflow.providers.builtin.transport import BoundedClient
from vouchflow.sdk import Provider, ProviderError, Setup


class Wire(BaseModel):
    """The part of a reply that we read. Names may come in snake_case or camelCase, and null is absent."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: Any) -> Any:
        return present(given) if isinstance(given, dict) else given


_Shape = TypeVar("_Shape", bound=Wire)


def present(members: Mapping[str, Any]) -> dict[str, Any]:
    """The members that are not None."""
    return {name: value for name, value in members.items() if value is not None}


class Adapter(Provider):
    vendor: str
    """Its name, as the subject of a message."""

    key_setting: ClassVar[str] = "apiKey"
    usual_url: ClassVar[str] = ""
    """For a type whose `baseUrl` has no default, because setting that is what turns it on."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.key: str | None = (self.settings[self.key_setting] or "").strip() or None
        self.client = BoundedClient(self.vendor, self.settings["baseUrl"] or self.usual_url, self.headers())

    def headers(self) -> dict[str, str]:
        """Those that every request carries."""
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    def explain(self, rejection: Rejection) -> ProviderError:
        """Overridden where a vendor's status alone would mislead."""
        return rejection.error()

    async def get(self, path: str, shape: type[_Shape]) -> _Shape:
        return self.read(await self.client.get(path), shape)

    async def post(self, path: str, body: Mapping[str, Any], shape: type[_Shape]) -> _Shape:
        return self.read(await self.client.post(path, json=present(body)), shape)

    def check(self, response: httpx2.Response, status: int | None = None) -> None:
        """Raise for an error reply. Give `status` where the real one is inside the body."""
        status = status or response.status_code
        if status >= 300:
            raise self.explain(Rejection(self.vendor, status, response.headers, response.content))

    def read(self, response: httpx2.Response, shape: type[_Shape]) -> _Shape:
        self.check(response)
        try:
            return shape.model_validate_json(response.content)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            problem = f"{place}: {fault['msg']}" if place else "it is not a JSON object"
            # The validation error quotes the reply, which must not reach a log.
            raise self.malformed(problem) from None

    def malformed(self, problem: str) -> ProviderError:
        return ProviderError("malformed_response", f"{self.vendor} sent an unusable reply: {problem}.")

    async def close(self) -> None:
        await self.client.aclose()
