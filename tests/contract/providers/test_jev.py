import pytest

from tests.fakes.jev import FakeJev
from tests.fakes.server import Reply

YES_OR_NO = {"questions": {"q": {"type": "yesno", "instructions": "Is it?"}}}


@pytest.fixture
async def jev(connect):
    return await connect(FakeJev)


def answering(answer, **more):
    return Reply({"model": "jev-1.14.0", "answers": {"q": answer} if answer else {}, **more})


async def test_each_kind_of_question_is_answered_with_probabilities(jev):
    output = await jev.call("llm.decide")
    assert {name: tuple(answer.values()) for name, answer in output["answers"].items()} == {
        "team": ("billing", 0.7, {"tech": 0.2, "billing": 0.8}, True),
        "urgency": (1.6, 0.7, {"low": 0.2, "fair": 0, "high": 0.8}, True),
        "refund": (True, 0.8, {"yes": 0.9, "no": 0.1}, True),
    }
    assert (output["model"], jev.record.cost_usd) == ("jev-1.14.0", pytest.approx(0.000042))


async def test_descriptions_reach_the_model(jev):
    questions = {
        "a": {"type": "yesno", "instructions": "Is it?", "options": {"yes": "It is."}},
        "b": {"type": "score", "instructions": "How?", "options": {"bad": "Broken", "good": None}},
    }
    await jev.call("llm.decide", questions=questions)
    assert [each["criteria"] for each in jev.sent["questions"].values()] == [
        {"true": "It is."},
        ["bad: Broken", "good"],
    ]


async def test_a_bare_zero_is_a_sure_no_and_no_usage_an_unknown_cost(jev):
    jev.fake.script(answering({"type": "noul", "noul": 0}, usage={"input_tokens": None}))
    answer = (await jev.call("llm.decide", **YES_OR_NO))["answers"]["q"]
    assert (answer["value"], answer["confidence"], jev.record.cost_usd) == (False, 1, None)


@pytest.mark.parametrize(
    ("answer", "code"),
    [(None, "malformed_response"), ({"type": "box"}, "malformed_response"), ({"type": "refusal"}, "refused")],
)
async def test_no_answer_is_never_read_as_no(jev, answer, code):
    jev.fake.script(answering(answer))
    assert (await jev.failure("llm.decide", **YES_OR_NO)).code == code


async def test_a_gateways_bare_answer_is_not_calibrated_and_has_its_cost(jev):
    jev.fake.script(answering({"type": "choice", "choice": "a"}, usage={"input_tokens": 9, "cost": 0.002}))
    question = {"type": "choice", "instructions": "Which?", "options": ["a", "b"]}
    answer = (await jev.call("llm.decide", questions={"q": question}))["answers"]["q"]
    assert (answer["value"], answer["calibrated"], jev.record.cost_usd) == ("a", False, 0.002)


@pytest.mark.parametrize(
    ("detail", "words"),
    [
        ([{"loc": ["body"], "msg": "Field required", "input": "private state"}], "Field required"),
        ("Too many levels.", "Too many levels."),
        ({"error_type": "max_tokens_exceeded"}, "max_tokens_exceeded"),
    ],
)
async def test_each_shape_of_error_is_read_without_the_echoed_request(jev, detail, words):
    jev.fake.script(Reply({"detail": detail}, 422))
    error = await jev.failure("llm.decide")
    assert (error.code, error.message) == ("bad_request", f"The decision model answered 422. {words}")


async def test_another_host_has_its_own_path_and_price(connect):
    link = await connect(FakeJev, TYPESAFE_PATH="/v1/decisions", TYPESAFE_DEFAULT_MODEL="pplx-decider-v1.3")
    await link.call("llm.decide")
    assert (link.fake.requests[0].path, link.record.cost_usd) == ("/v1/decisions", None)
