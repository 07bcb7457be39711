"""What the engine relies on in `Blobs`, checked on files and on S3."""

import asyncio
import os

import pytest

from vouchflow.base import limits
from vouchflow.local.blobs import FileBlobs


@pytest.fixture(params=["files", pytest.param("s3", marks=pytest.mark.aws)])
def blobs(request, tmp_path):
    if request.param == "files":
        return FileBlobs(tmp_path / "blobs")
    return request.getfixturevalue("emulator").new_blobs()


@pytest.mark.parametrize("size", [0, 10, limits.FILE_BYTES])
async def test_a_blob_comes_back_as_it_was_stored(blobs, size):
    data = os.urandom(size)
    await blobs.put("files/one/content", data)

    assert await blobs.get("files/one/content") == data


async def test_a_missing_blob_is_none(blobs):
    await blobs.delete_folder("files/none")

    assert await blobs.get("files/none/content") is None


async def test_a_blob_stored_many_times_at_once_is_one_of_them(blobs):
    versions = [bytes([number]) * 100_000 for number in range(8)]
    await asyncio.gather(*(blobs.put("files/one/content", data) for data in versions))

    assert await blobs.get("files/one/content") in versions


async def test_deleting_a_folder_spares_its_neighbours(blobs):
    doomed = ["runs/a/deep/er", *(f"runs/a/{number}" for number in range(1001))]
    spared = ["runs/ab/0", "files/a/0"]
    await asyncio.gather(*(blobs.put(key, b"x") for key in doomed + spared))

    await blobs.delete_folder("runs/a")

    assert [await blobs.get(key) for key in (doomed[0], doomed[1], "runs/a/999")] == [None] * 3
    assert [await blobs.get(key) for key in spared] == [b"x"] * 2
