import gzip
import json
import re
import shutil

import pytest
from starlette.testclient import TestClient

from vouchflow.api.site import FOLDER, site_app


@pytest.fixture(scope="module")
def site():
    return TestClient(site_app())


def assets_of(site):
    return re.search(r'"\.\.(/assets/\w+)/boot\.js"', site.get("/console/").text)[1]


def imports_of(site):
    return json.loads(re.search(r'id="imports">(.*?)</script>', site.get("/console/").text, re.DOTALL)[1])


def policy_of(response):
    return dict(rule.split(" ", 1) for rule in response.headers["content-security-policy"].split("; "))


@pytest.mark.parametrize("path", ["/", "/console", "/console/"])
def test_pages_are_never_stale_and_allow_nothing_inline(site, path):
    response = site.get(path)
    policy = policy_of(response)
    assert response.status_code == 200
    assert response.headers["content-type"] == "text/html; charset=utf-8"
    assert response.headers["cache-control"] == "no-cache"
    assert policy["default-src"] == policy["frame-ancestors"] == policy["trusted-types"] == "'none'"
    assert policy["script-src"] == policy["style-src"] == policy["connect-src"] == "'self'"


def test_the_storage_origin_is_asked_for_once_and_only_when_needed():
    origins = ["https://bucket.s3.example"]
    site = TestClient(site_app(origins.pop))
    assert origins
    for path in ("/", "/console/"):
        assert policy_of(site.get(path))["connect-src"] == "'self' https://bucket.s3.example"


def test_assets_are_immutable(site):
    for name, media_type in {
        "app.js": "text/javascript",
        "style.css": "text/css",
        "icon.svg": "image/svg+xml",
    }.items():
        headers = site.get(f"{assets_of(site)}/{name}").headers
        assert headers["content-type"].startswith(media_type)
        assert headers["cache-control"] == "public, max-age=31536000, immutable"


@pytest.mark.parametrize(
    ("accepted", "encoding"),
    [("gzip, br", "gzip"), ("gzip;q=0.5", "gzip"), ("gzip;q=0", None), ("br, gzip; q=0.0", None), ("", None)],
)
def test_assets_are_compressed_for_those_who_accept_it(site, accepted, encoding):
    response = site.get(f"{assets_of(site)}/app.js", headers={"accept-encoding": accepted})
    assert response.headers.get("content-encoding") == encoding
    assert response.text == (FOLDER / "app.js").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["ui/kit.js", "styles/table.css"])
def test_a_change_gives_new_addresses_and_the_old_ones_are_not_cached(site, tmp_path, name):
    folder = shutil.copytree(FOLDER, tmp_path / "console")
    assert assets_of(TestClient(site_app(folder=folder))) == assets_of(site)
    (folder / name).write_text("/* changed */")
    stale = TestClient(site_app(folder=folder)).get(f"{assets_of(site)}/app.js")
    assert (stale.status_code, stale.headers["cache-control"]) == (404, "no-cache")


@pytest.mark.parametrize("path", ["/nowhere", "{}/api.d.ts", "{}/console.html", "{}/%2e%2e/api/site.py"])
def test_nothing_else_is_served(site, path):
    response = site.get(path.format(assets_of(site)))
    assert response.status_code == 404
    assert "Page not found" in response.text


def test_the_site_can_only_be_read(site):
    assert site.head("/").status_code == 200
    assert site.post("/").status_code == 405


def test_the_page_lists_every_import_of_every_module(site):
    imports = imports_of(site)
    for name, dependencies in imports.items():
        source = (FOLDER / name).read_text(encoding="utf-8")
        assert len(dependencies) == len(re.findall(r"^import ", source, re.MULTILINE)), name
        assert set(dependencies) <= imports.keys()
    assert "lib/dom.js" in imports["ui/kit.js"]


def test_all_of_the_console_together_is_under_the_size_of_a_first_load(site):
    bodies = [site.get(f"{assets_of(site)}/{name}").content for name in [*imports_of(site), "style.css"]]
    assert sum(len(gzip.compress(body)) for body in bodies) < 150_000


def test_the_console_reads_only_fields_that_the_api_has():
    from vouchflow.api.app import OPERATIONS
    from vouchflow.api.openapi import build_document

    schemas = build_document(OPERATIONS)["components"]["schemas"]
    declared = re.findall(r"^interface (\w+).*?{\n(.*?)^}", (FOLDER / "api.d.ts").read_text(), re.M | re.S)
    assert len(declared) > 30
    for name, body in declared:
        assert set(re.findall(r"^  (\w+):", body, re.MULTILINE)) <= schemas[name]["properties"].keys(), name
