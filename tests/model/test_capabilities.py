"""Each model capability against a real model. It is small, so it is asked only what is easy."""

import pytest

from tests.fakes.pdf import pdf_with

pytestmark = pytest.mark.model

CAPITAL = {"prompt": "What is the capital of France?", "maxTokens": 100}

both_apis = pytest.mark.parametrize("provider", ["openai", "anthropic"])


def output_of(step):
    assert (step.status, step.error, step.is_mock) == ("succeeded", None, False)
    return step.output


@both_apis
async def test_generation(run_step, provider):
    step = await run_step("llm.generate", CAPITAL, provider=provider)
    output = output_of(step)
    assert "Paris" in output["text"]
    assert (step.provider, output["model"], output["stopReason"]) == (provider, "chat", "end")
    assert step.usage.input_tokens > 10
    assert step.cost_usd == pytest.approx((step.usage.input_tokens + step.usage.output_tokens) / 1e6)


@both_apis
async def test_text_that_reaches_the_token_limit_is_truncated(run_step, provider):
    step = await run_step(
        "llm.generate", {"prompt": "Write a long story.", "maxTokens": 5}, provider=provider
    )
    assert (step.error.code, step.usage.output_tokens) == ("truncated", 5)
    assert step.output["text"]


@both_apis
async def test_a_prompt_past_the_context_is_refused_once(run_step, provider):
    step = await run_step("llm.generate", {"prompt": "word " * 6000}, provider=provider)
    assert (step.error.code, step.attempts) == ("bad_request", 1)
    assert "context" in step.error.message


async def test_a_wrong_key_is_refused_once(run_step):
    step = await run_step("llm.generate", CAPITAL, provider="wrong-key")
    assert (step.error.code, step.attempts) == ("auth_failed", 1)


async def test_structured_output(run_step):
    properties = {"name": {"type": "string"}, "age": {"type": "integer", "minimum": 0}}
    schema = {"type": "object", "properties": properties, "required": ["name", "age"]}
    given = {"prompt": "Maria is 34 years old. Give her name and age.", "schema": schema, "maxTokens": 100}
    assert output_of(await run_step("llm.generate", given))["json"] == {"name": "Maria", "age": 34}


async def test_extraction_from_a_pdf(flow, run_step, tmp_path):
    path = tmp_path / "invoice.pdf"
    path.write_bytes(pdf_with("INVOICE", "Customer: Harbour Bakery", "Total: $4,250"))
    schema = {"type": "object", "properties": {"customer": {"type": "string"}, "total": {"type": "number"}}}
    step = await run_step(
        "llm.extract", {"schema": schema, "attachments": [{"file": await flow.upload(path)}]}
    )
    assert output_of(step)["values"] == {"customer": "Harbour Bakery", "total": 4250}


@pytest.mark.parametrize(
    ("state", "animal"), [("My dog barks at the postman.", "dog"), ("My cat purrs on the sofa.", "cat")]
)
async def test_a_decision(run_step, state, animal):
    question = {"type": "choice", "instructions": "Which animal is it about?", "options": ["cat", "dog"]}
    step = await run_step("llm.decide", {"state": state, "questions": {"animal": question}})
    answer = output_of(step)["answers"]["animal"]
    assert (answer["value"], answer["calibrated"], answer["confidence"]) == (animal, False, None)


async def test_embeddings_of_like_texts_are_nearer(run_step):
    texts = ["A dog runs in the park.", "Interest rates rose in March.", "A puppy plays on the grass."]
    output = output_of(await run_step("text.embed", {"texts": texts}, provider="vectors"))
    dog, rates, puppy = output["embeddings"]
    assert output["dimensions"] == 384
    assert similarity(dog, puppy) > similarity(dog, rates) + 0.2


async def test_a_text_too_long_to_embed_is_refused_once(run_step):
    step = await run_step("text.embed", {"texts": ["word " * 2000]}, provider="vectors")
    assert (step.error.code, step.attempts) == ("bad_request", 1)


def similarity(first, second):
    return sum(a * b for a, b in zip(first, second, strict=True))
