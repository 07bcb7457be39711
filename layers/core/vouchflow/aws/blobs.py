"""The `Blobs` port on a private S3 bucket."""

from typing import Any
from urllib.parse import urlsplit

from vouchflow.aws.clients import AwsError, Clients, ignoring

_URL_SECONDS = 300


class S3Blobs:
    def __init__(self, clients: Clients, bucket: str) -> None:
        self._clients = clients
        self._bucket = bucket

    async def put(self, key: str, data: bytes) -> None:
        await self._call("put_object", Key=key, Body=data)

    async def get(self, key: str) -> bytes | None:
        with ignoring("NoSuchKey"):
            data: bytes = (await self._call("get_object", Key=key))["Body"]
            return data
        return None

    async def delete_folder(self, folder: str) -> None:
        # A listing holds at most 1,000 keys, which is also the most that one deletion takes.
        while listed := (await self._call("list_objects_v2", Prefix=f"{folder}/")).get("Contents"):
            keys = [{"Key": entry["Key"]} for entry in listed]
            reply = await self._call("delete_objects", Delete={"Objects": keys, "Quiet": True})
            if reply.get("Errors"):
                raise AwsError("s3 delete_objects", reply["Errors"][0]["Code"])

    def upload_url(self, key: str, size: int) -> str:
        """The length is signed, so S3 refuses a body of any other size."""
        return self._presign("put_object", Key=key, ContentLength=size)

    def download_url(self, key: str) -> str:
        return self._presign("get_object", Key=key, ResponseContentType="application/json")

    def origin(self) -> str:
        """Where those URLs lead, for the console's Content-Security-Policy."""
        url = urlsplit(self.download_url("any"))
        return f"{url.scheme}://{url.netloc}"

    async def _call(self, operation: str, **parameters: Any) -> dict[str, Any]:
        return await self._clients.call("s3", operation, Bucket=self._bucket, **parameters)

    def _presign(self, operation: str, **parameters: Any) -> str:
        url: str = self._clients.client("s3").generate_presigned_url(
            operation, {"Bucket": self._bucket, **parameters}, ExpiresIn=_URL_SECONDS
        )
        return url
