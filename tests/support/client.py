"""A caller of the HTTP API. It shares no code with the product, so it sees what any client would."""

import httpx2

from tests.support.waiting import PATIENCE_SECONDS, until

ENDED = ("succeeded", "failed", "cancelled", "interrupted")


class Execution(dict):
    def step(self, step_id):
        return next(step for step in self["steps"] if step["id"] == step_id)

    @property
    def statuses(self):
        return {step["id"]: step["status"] for step in self["steps"]}


def data(response, status=200):
    assert response.status_code == status, response.text
    return response.json()["data"]


def error(response, status):
    assert response.status_code == status, response.text
    body = response.json()
    assert body.keys() == {"error", "meta"}
    assert body["meta"]["requestId"] == response.headers["x-request-id"]
    return body["error"]


class Client(httpx2.Client):
    """Paths are relative to /api/v1."""

    def __init__(self, origin, name=None, token=None):
        super().__init__(
            base_url=f"{origin}/api/v1",
            headers={"authorization": f"Bearer {token}"} if token else {},
            timeout=PATIENCE_SECONDS,
            trust_env=False,
            verify=False,  # Nothing here speaks TLS, and loading the certificates would slow every test.
        )
        self.origin, self.name, self.token = origin, name, token

    def read(self, path, **params):
        return data(self.get(path, params=params))

    def every(self, path, **params):
        """A list's records, from all its pages."""
        records = []
        while True:
            response = self.get(path, params=params)
            records += data(response)
            if not (cursor := response.json()["meta"]["page"]["nextCursor"]):
                return records
            params["cursor"] = cursor

    def download(self, url):
        """The value behind an `outputUrl`."""
        response = self.get(self.base_url.join(url))
        if response.is_redirect:
            with Client(self.origin) as stranger:
                return stranger.get(response.headers["location"]).raise_for_status().json()
        return data(response)

    def save(self, definition):
        return data(self.post("/workflows", json=definition), 201)["id"]

    def start(self, workflow, values=None, **body):
        """Start a saved workflow, or a definition, and give the execution's id."""
        workflow_id = workflow if isinstance(workflow, str) else self.save(workflow)
        body["input"] = values or {}
        return data(self.post(f"/workflows/{workflow_id}/executions", json=body), 202)["id"]

    def execution(self, execution_id, **params):
        return Execution(self.read(f"/executions/{execution_id}", **params))

    def watch(self, execution_id, condition):
        """Follow an execution from revision to revision until `condition` holds of it."""
        params = {}

        def look():
            execution = self.execution(execution_id, **params)
            if condition(execution):
                return execution
            assert execution["status"] not in ENDED, f"It ended first: {execution}"
            params.update(wait=5, after=execution["revision"])
            return None

        return until(look, f"a change in {execution_id}")

    def settle(self, execution_id, statuses=(*ENDED, "waiting")):
        """Wait until an execution ends or waits for a person."""

        def look():
            execution = self.execution(execution_id, wait=5)
            return execution["status"] in statuses and execution

        return until(look, f"{execution_id} to settle", timeout=2 * PATIENCE_SECONDS, pause=0.05)

    def finish(self, execution_id):
        return self.settle(execution_id, ENDED)

    def run(self, workflow, values=None, **body):
        return self.settle(self.start(workflow, values, **body))

    def resume(self, execution):
        return self.settle(data(self.post(f"/executions/{execution['id']}/resume"), 202)["id"])

    def cancel(self, execution_id):
        return data(self.post(f"/executions/{execution_id}/cancel"))

    def decide(self, execution_id, step_id, approved=True, **body):
        path = f"/executions/{execution_id}/steps/{step_id}/approval"
        return self.post(path, json={"approved": approved, **body})

    def upload(self, content, name="notes.txt", content_type="text/plain"):
        upload = self.announce(len(content), name, content_type)
        self.send_bytes(upload, content, content_type).raise_for_status()
        return upload["id"]

    def announce(self, size, name="notes.txt", content_type="text/plain"):
        return data(self.post("/files", json={"name": name, "contentType": content_type, "size": size}), 201)

    def send_bytes(self, upload, content, content_type="text/plain"):
        with Client(self.origin) as stranger:
            url = self.base_url.join(upload["uploadUrl"])
            return stranger.put(url, content=content, headers={"content-type": content_type})
