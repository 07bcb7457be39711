"""Short ways to write workflow definitions."""

from tests.support.provider import CALL_TOKENS


def flow(*steps, **keys):
    return {"name": "A workflow", "steps": list(steps), **keys}


def ask(step_id, prompt=None, *, after=(), input=None, **keys):  # noqa: A002
    """A model step, whose prompt is its id unless one is given."""
    values = {"prompt": prompt or step_id, "maxTokens": CALL_TOKENS, **(input or {})}
    return _step(step_id, "llm.generate", values, after, keys)


def ask_each(step_id="each", prompt="item {{item}}", **keys):
    """A model step for each element of `input.items`."""
    return ask(step_id, prompt, **{"forEach": "{{input.items}}", **keys})


def search(step_id, query=None, *, after=(), **keys):
    return _step(step_id, "web.search", {"query": query or step_id}, after, keys)


def approval(step_id="approve", *, after=(), input=None, **keys):  # noqa: A002
    return _step(step_id, "human.approve", {"message": "Go on?", **(input or {})}, after, keys)


def text_of(step_id):
    return f"{{{{steps.{step_id}.output.text}}}}"


def must_contain(value, **keys):
    return {"criteria": [{"type": "contains", "path": "text", "value": value}], **keys}


def _step(step_id, capability, values, after, keys):
    return {"id": step_id, "capability": capability, "input": values, "dependsOn": list(after), **keys}
