"""Small definitions to vary."""

from vouchflow.workflow.validation import validate_definition


def workflow(*steps, **keys):
    return {"name": "Sample", "steps": list(steps), **keys}


def step(name, capability, given, /, **keys):
    return {"id": name, "capability": capability, "input": given, **keys}


def find(**keys):
    return step("find", "web.search", {"query": "tides"}, **keys)


def note(prompt="Write.", **keys):
    return step("note", "llm.generate", {"prompt": prompt}, **keys)


def approval(**keys):
    return step("ask", "human.approve", {"message": "Go on?"}, **keys)


def assert_one_error(definition, path, code, words):
    findings = validate_definition(definition)
    assert [(error.path, error.code) for error in findings.errors] == [(path, code)]
    assert words in findings.errors[0].message
    assert not findings.valid
