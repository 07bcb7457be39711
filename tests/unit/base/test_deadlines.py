import asyncio

import pytest

from vouchflow.base.deadlines import Deadlines


async def outcome(deadlines, limit, takes):
    try:
        with deadlines.after(limit):
            await asyncio.sleep(takes)
    except TimeoutError:
        assert not asyncio.current_task().cancelling()
        return "late"
    return "in time"


async def test_each_keeps_its_own_time_whichever_came_first():
    deadlines = Deadlines()
    cases = [(60, 0.05), (0.03, 60), (0.01, 60), (0.02, 0), (0, 60), (-1, 60), (0.06, 60)]

    outcomes = await asyncio.gather(*(outcome(deadlines, *case) for case in cases))

    assert outcomes == ["in time", "late", "late", "in time", "late", "late", "late"]


async def test_one_that_has_ended_cancels_nothing_and_leaves_the_timer_to_later_ones():
    deadlines = Deadlines()

    assert await outcome(deadlines, 0.01, 0) == "in time"
    assert await outcome(deadlines, 60, 0.03) == "in time"
    assert await outcome(deadlines, 0.01, 60) == "late"


@pytest.mark.parametrize(("outer", "inner", "expected"), [(60, 0, ["late"]), (0, 60, []), (0, 0, [])])
async def test_of_nested_ones_the_outermost_that_ran_out_is_raised(outer, inner, expected):
    deadlines, seen = Deadlines(), []

    async def nest():
        with deadlines.after(outer):
            seen.append(await outcome(deadlines, inner, 60))

    [raised] = await asyncio.gather(nest(), return_exceptions=True)

    assert (seen, type(raised)) == (expected, type(None) if expected else TimeoutError)


@pytest.mark.parametrize("limit", [0, 60])
async def test_a_cancel_is_never_taken_for_a_timeout(limit):
    task = asyncio.create_task(outcome(Deadlines(), limit, 60))
    await asyncio.sleep(0)
    asyncio.get_running_loop().call_soon(task.cancel)

    with pytest.raises(asyncio.CancelledError):
        await task


def test_they_work_again_on_a_later_event_loop():
    deadlines = Deadlines()

    assert asyncio.run(outcome(deadlines, 0.01, 0)) == "in time"
    assert asyncio.run(outcome(deadlines, 0.02, 5)) == "late"
