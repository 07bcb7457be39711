"""The OpenAPI document, and the manual's table of routes. Run as a script, this rewrites that table."""

import asyncio
import re
import threading
from pathlib import Path

import httpx2
import pytest

from vouchflow.api import openapi
from vouchflow.api.app import OPERATIONS, create_app
from vouchflow.api.openapi import build_document
from vouchflow.base import jsondata
from vouchflow.base.settings import Settings

PAGE = Path(__file__).parents[3] / "docs" / "api.md"
TABLE = re.compile(r"(?<=<!-- routes -->\n).*(?=<!-- /routes -->)", re.DOTALL)


@pytest.fixture(scope="module")
def document():
    return build_document(OPERATIONS)


def route_table(document):
    rows = ["| Route | Who | Success | What | Parameters |", "|---|---|---|---|---|"]
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            names = [f"`{each['name']}`" for each in operation.get("parameters", []) if each["in"] != "path"]
            route = f"`{method.upper()} {path.removeprefix('/api/v1')}`"
            cells = [route, operation["x-audience"], min(operation["responses"]), operation["summary"]]
            rows.append(f"| {' | '.join([*cells, ', '.join(names)])} |")
    return "\n".join([*rows, ""])


def test_the_manual_lists_todays_routes(document):
    assert TABLE.search(PAGE.read_text())[0] == route_table(document), f"Run: python {__file__}"


async def test_it_is_built_once_and_other_requests_are_answered_meanwhile(monkeypatch):
    may_finish, builds = threading.Event(), []

    def build(operations):
        builds.append(may_finish.wait(10))
        return build_document(operations)

    monkeypatch.setattr(openapi, "build_document", build)
    transport = httpx2.ASGITransport(create_app(None, Settings()))
    async with httpx2.AsyncClient(transport=transport, base_url="http://127.0.0.1/api/v1") as client:
        asked = [asyncio.create_task(client.get("/openapi.json")) for _ in range(3)]
        await asyncio.create_task(client.get("/health"))
        may_finish.set()
        replies = await asyncio.gather(*asked)

    assert builds == [True]
    assert [reply.json()["info"]["title"] for reply in replies] == ["Vouchflow"] * 3


def test_every_reference_resolves(document):
    names = set(re.findall(r'"#/([^"]+)"', jsondata.encode(document).decode()))

    assert names == {f"components/schemas/{name}" for name in document["components"]["schemas"]}


def test_a_saved_definition_is_described_in_full(document):
    body = document["paths"]["/api/v1/workflows"]["post"]["requestBody"]["content"]["application/json"]

    assert body["schema"] == {"$ref": "#/components/schemas/Definition"}
    assert document["components"]["schemas"]["Definition"]["required"] == ["name", "steps"]


if __name__ == "__main__":
    PAGE.write_text(TABLE.sub(lambda _: route_table(build_document(OPERATIONS)), PAGE.read_text()))
