from __future__ import annotations

from typing import Annotated

from fastapi import Query
from pydantic import Field

from vouchflow.api.operations import Routes
from vouchflow.api.parameters import Deleted, Id, Paging, Parameters, RequestBody, SignedIn, UseCases
from vouchflow.base.settings import USER_NAME, Role
from vouchflow.service.metrics import MOST_WINDOW_HOURS
from vouchflow.service.views import AuditEvent, Metrics, NewToken, Page, Token

routes = Routes()


class TokenRequest(RequestBody):
    # The service checks it, and says what is wrong in words.
    name: str = Field(
        description="The user. Tokens of one name share records.",
        json_schema_extra={"pattern": f"^{USER_NAME}$"},
    )
    role: Role = "user"


class Window(Parameters):
    window_hours: int = Field(default=24, ge=1, le=MOST_WINDOW_HOURS, description="How far back to look.")


@routes("POST", "/tokens", "admin", status=201, permission="tokens:manage")
async def create_token(service: UseCases, caller: SignedIn, body: TokenRequest) -> NewToken:
    """Make a token. This reply is the only place where it is shown."""
    return await service.tokens.create(caller, body.name, body.role)


@routes("GET", "/tokens", "admin", permission="tokens:manage")
async def list_tokens(service: UseCases, caller: SignedIn, query: Annotated[Paging, Query()]) -> Page[Token]:
    """List tokens."""
    return await service.tokens.list(caller, query.page)


@routes("DELETE", "/tokens/{id}", "admin", errors=(409,), permission="tokens:manage")
async def revoke_token(service: UseCases, caller: SignedIn, token_id: Id) -> Deleted:
    """Revoke a token."""
    await service.tokens.revoke(caller, token_id)
    return Deleted(id=token_id)


@routes("GET", "/metrics", "admin", permission="metrics:read")
async def get_metrics(service: UseCases, caller: SignedIn, query: Annotated[Window, Query()]) -> Metrics:
    """Requests, provider calls, executions and cost, in total and by the hour."""
    return await service.metrics.read(caller, query.window_hours)


@routes("GET", "/audit-events", "admin", permission="audit:read")
async def list_audit_events(
    service: UseCases, caller: SignedIn, query: Annotated[Paging, Query()]
) -> Page[AuditEvent]:
    """List who did what to which record, when, and under which request id."""
    return await service.audit.list(caller, query.page)
