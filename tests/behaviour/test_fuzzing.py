"""schemathesis, against the API's own OpenAPI document."""

import subprocess
import sys

from tests.support.client import data
from tests.support.definitions import ask, flow, must_contain

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "unsupported_method",
    "allow_header_conformance",
]


def test_no_request_gets_a_500_or_a_reply_outside_the_schema(own_server, provider, tmp_path):
    server = own_server(ENABLE_MOCK_PROVIDERS="true", WEBHOOK_TRUSTED_ORIGINS="")
    execution = server.admin.run(flow(ask("a", verification=must_contain("MOCK"))))
    path = f"/workflows/{execution['workflowId']}/schedules"
    schedule = data(server.admin.post(path, json={"cron": "0 0 1 1 *"}), 201)
    # With real ids, generated requests get past the 404 and into the routes.
    (tmp_path / "schemathesis.toml").write_text(f"""
        [[operations]]
        include-path-regex = "^/api/v1/workflows/.id."
        exclude-method = "DELETE"
        parameters = {{ "path.id" = "{execution["workflowId"]}" }}

        [[operations]]
        include-path-regex = "^/api/v1/executions/.id."
        parameters = {{ "path.id" = "{execution["id"]}", "path.stepId" = "a" }}

        [[operations]]
        include-path-regex = "^/api/v1/schedules/.id."
        exclude-method = "DELETE"
        parameters = {{ "path.id" = "{schedule["id"]}" }}
    """)

    run = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/api/v1/openapi.json"),
            *("--header", f"Authorization: Bearer {server.admin.token}"),
            *("--checks", ",".join(CHECKS), "--phases", "examples,coverage,fuzzing"),
            *("--seed", "1", "--max-examples", "10", "--max-redirects", "0"),
            *("--suppress-health-check", "all", "--no-color"),
        ],
        cwd=tmp_path,
        env={},
        capture_output=True,
        text=True,
    )

    assert run.returncode == 0, run.stdout + run.stderr
    assert server.admin.read("/metrics")["executions"]["started"] > 1
    assert '"ERROR"' not in server.logs()
    assert provider.calls() == []
