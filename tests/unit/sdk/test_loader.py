import json
import sys
from types import SimpleNamespace

import pytest

from vouchflow.base.errors import ConfigurationError
from vouchflow.sdk import Provider, Setting, create_provider, define_provider, load_providers, plan_providers

SOURCE = """
from vouchflow.sdk import Provider, define_provider
class Acme(Provider):
    async def search(self, request, call): ...
provider = define_provider(name="acme", capabilities=["web.search"], create=Acme)
"""


class Acme(Provider):
    def __init__(self, setup):
        super().__init__(setup)
        self.setup = setup

    async def search(self, request, call):
        return {"results": []}


def acme(create=Acme, capabilities=("web.search",), **settings):
    return define_provider(name="acme", capabilities=capabilities, settings=settings, create=create)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays a package out in a folder as an installer would, and gives the environment that finds it."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    before = set(sys.modules)

    def install(package, entry, source=SOURCE):
        (tmp_path / f"{package}.py").write_text(source)
        (info := tmp_path / f"{package}-2.1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 2.1\n")
        (info / "RECORD").write_text(f"{package}.py,,\n")
        (info / "entry_points.txt").write_text(f"[vouchflow.providers]\n{entry}\n")
        return {"VOUCHFLOW_PROVIDER_PATH": str(tmp_path)}

    yield install
    for name in set(sys.modules) - before:
        if name.startswith("pkg_"):
            del sys.modules[name]


def test_the_first_source_of_a_setting_wins():
    definition = acme(apiKey=Setting(env=["FIRST", "SECOND"], default="default"))
    environment = {"VOUCHFLOW_PROVIDER_MY_FAST_API_KEY": "own", "FIRST": "first", "SECOND": "second"}

    def resolved(**options):
        return plan_providers([{"name": "my-fast", "type": definition, "options": options}], environment)[
            0
        ].settings["apiKey"]

    seen = [resolved(apiKey="option"), resolved()]
    for variable in environment:
        environment[variable] = " "
        seen.append(resolved())
    assert seen == ["option", "own", "first", "second", "default"]


def test_settings_are_typed_and_zero_and_false_are_kept():
    definition = acme(
        n=Setting(env="N", type="number", default=5), b=Setting(env="B", type="boolean", default=True)
    )
    for options, environment in [({}, {"N": "0", "B": "False"}), ({"n": 0, "b": False}, {"N": "1"})]:
        [plan] = plan_providers([{"type": definition, "options": options}], environment)
        assert (plan.settings["n"], plan.settings["b"]) == (0, False)


@pytest.mark.parametrize(
    ("setting", "value"),
    [("MAX_CONCURRENCY", "0"), ("LATENCY_MS", "my-secret"), ("INPUT_USD_PER_MTOK", "-17")],
)
def test_a_bad_setting_is_named_without_its_value(setting, value):
    with pytest.raises(ConfigurationError, match=f"VOUCHFLOW_PROVIDER_MOCK_{setting} must be") as caught:
        plan_providers(["mock"], {f"VOUCHFLOW_PROVIDER_MOCK_{setting}": value})
    assert value not in caught.value.message


def test_a_missing_setting_names_every_way_to_set_it():
    cause = r"fast \(type anthropic\).*apiKey.*VOUCHFLOW_PROVIDER_FAST_API_KEY or ANTHROPIC_API_KEY"
    with pytest.raises(ConfigurationError, match=cause):
        plan_providers(environment={"VOUCHFLOW_PROVIDERS": "fast:anthropic"})


async def test_create_may_be_async_and_gets_its_setup():
    async def create(setup):
        return Acme(setup)

    client = object()
    entry = {"name": "one", "type": acme(create, region=Setting(env="REGION")), "options": {"client": client}}
    setup = (await create_provider(entry, {"LLM_TIMEOUT_MS": "5"})).instance.setup
    assert (setup.name, setup.options["client"], setup.config["llmTimeoutMs"]) == ("one", client, 5)
    with pytest.raises(ConfigurationError, match="VOUCHFLOW_PROVIDER_ONE_REGION or REGION"):
        setup.require_setting("region")
    with pytest.raises(TypeError):
        setup.config["llmTimeoutMs"] = 1


@pytest.mark.parametrize(
    "entry", ["./acme", "/opt/acme", "a:../b", "Acme", "1a", "a_b", "a.b", "a:b:c", "a:", "a" * 64]
)
def test_a_bad_name_is_refused_before_anything_is_imported(install, entry):
    environment = install("pkg_a", "acme = pkg_a:provider")
    with pytest.raises(ConfigurationError, match="Entry 2"):
        plan_providers(["acme", entry], environment)
    assert "pkg_a" not in sys.modules


def test_a_name_is_used_once():
    with pytest.raises(ConfigurationError, match="Two provider instances are named a"):
        plan_providers(["a:mock", "a:mock"], {})


async def test_only_named_types_are_imported_and_each_tells_its_package(install):
    install("pkg_other", "other = pkg_other:provider")
    install("pkg_mock", "mock = pkg_mock:provider")
    loaded = await load_providers(["one:acme", "mock"], install("pkg_a", "acme = pkg_a:provider"))
    assert [(each.name, each.type, each.package) for each in loaded] == [
        ("one", "acme", "pkg_a"),
        ("mock", "mock", "vouchflow"),
    ]
    assert loaded[0].version == "2.1"
    assert not {"pkg_other", "pkg_mock"} & sys.modules.keys()


def test_the_working_directory_is_never_searched(install, tmp_path, monkeypatch):
    install("pkg_a", "acme = pkg_a:provider")
    monkeypatch.chdir(tmp_path)
    sys.path[:0] = ["", str(tmp_path)]
    with pytest.raises(ConfigurationError, match="no provider type acme"):
        plan_providers(["acme"], {})
    with pytest.raises(ConfigurationError, match="not an absolute path"):
        plan_providers(["acme"], {"VOUCHFLOW_PROVIDER_PATH": "."})


@pytest.mark.parametrize("target", ["pkg_other:provider", "os:getcwd", "pkg_absent.deep:provider"])
def test_an_entry_point_outside_its_package_is_refused(install, target):
    install("pkg_other", "other = pkg_other:provider")
    with pytest.raises(ConfigurationError, match="a file of its own"):
        plan_providers(["acme"], install("pkg_a", f"acme = {target}"))
    assert "pkg_other" not in sys.modules


def test_an_editable_install_is_found(install, tmp_path):
    environment = install("pkg_a", "acme = pkg_a:provider")
    info = tmp_path / "pkg_a-2.1.dist-info"
    (info / "RECORD").write_text("pkg_a.pth,,\n")
    (info / "direct_url.json").write_text(
        json.dumps({"url": tmp_path.as_uri(), "dir_info": {"editable": True}})
    )
    assert plan_providers(["acme"], environment)[0].package == "pkg_a"


def test_two_packages_cannot_share_a_type(install):
    install("pkg_b", "acme = pkg_b:provider")
    with pytest.raises(ConfigurationError, match="each declare"):
        plan_providers(["acme"], install("pkg_a", "acme = pkg_a:provider"))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (SOURCE.replace("create=", "api_version=7, create="), "version 7.*version 1"),
        (SOURCE.replace("web.search", "web.find"), "web.find"),
        ("provider = 5", "not a provider definition"),
        ("import pkg_missing", "it needs pkg_missing"),
    ],
)
def test_a_broken_package_says_what_is_wrong(install, source, cause):
    with pytest.raises(ConfigurationError, match=cause):
        plan_providers(["acme"], install("pkg_a", "acme = pkg_a:provider", source))


async def test_a_definition_is_checked_by_shape_and_not_class():
    settings = {"region": SimpleNamespace(env="REGION", default="north")}
    shaped = SimpleNamespace(
        name="acme", api_version=1, capabilities=["web.search"], create=Acme, settings=settings
    )
    assert (await create_provider(shaped, {})).instance.settings["region"] == "north"
