"""Definitions that several of the command line's tests use."""

from tests.support.definitions import approval, ask, flow, text_of


def taking(required=(), **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def greeting(prompt="hello {{input.who}}", **keys):
    return flow(
        ask(
            "greet",
            prompt,
            verification={"criteria": [{"type": "not_contains", "path": "text", "value": "go away"}]},
        ),
        **{
            "name": "Greeting",
            "inputSchema": taking(["who"], who={"type": "string"}),
            "output": text_of("greet"),
            **keys,
        },
    )


def reviewed():
    return flow(
        ask("draft"),
        approval("review", after=["draft"], input={"data": {"draft": text_of("draft")}}),
        ask("send", after=["review"]),
        output=text_of("send"),
    )
