"""What passes between the `remote` provider and `vouchflow providers serve`."""

from vouchflow.base.jsondata import JsonObject
from vouchflow.base.model import Model
from vouchflow.sdk import ErrorCode, ToolTurn, Usage

OFFER_PATH = "/v1/offer"
CALLS_PATH = "/v1/calls"


class Offer(Model):
    api_version: int
    capabilities: list[str]
    accepts: list[str]
    tool_use: bool
    max_options: int | None


class RelayedError(Model):
    code: ErrorCode
    message: str
    retry_after: float | None = None
    retryable: bool = False
    output: JsonObject | None = None


class Reply(Model):
    """It has one of `output`, `turn` and `error`, and is sent with status 200 in each case."""

    output: JsonObject | None = None
    turn: ToolTurn | None = None
    error: RelayedError | None = None
    usage: Usage | None = None
    model: str | None = None
    cost_usd: float | None = None
    is_mock: bool = False
