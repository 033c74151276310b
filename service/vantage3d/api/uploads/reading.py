"""Read a request from its connection, within the limits on size and time."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from functools import partial

from starlette.requests import ClientDisconnect
from starlette.requests import Request as HttpRequest

from vantage3d.api.uploads.parts import INLINE_BYTES, AnyRequest, Parts
from vantage3d.api.uploads.receiver import Receiver
from vantage3d.errors import CallerLeft, TooLarge, Unavailable
from vantage3d.server.limits import deadline
from vantage3d.server.service import RequestScheduler, in_thread
from vantage3d.settings import in_bytes, variable


async def read_request(http: HttpRequest, kind: type[AnyRequest], scheduler: RequestScheduler) -> AnyRequest:
    """The request in the body. From then on, the caller's leaving cancels whatever the scheduler waits for."""
    settings = scheduler.service.settings
    async with deadline(settings, "upload_deadline_s"):
        parts = await _read_body(http, kind.model_fields, scheduler)
    await scheduler.enter_async_context(_while_connected(http))
    parse = partial(parts.parse, kind, settings)
    return await scheduler.upload(lambda isolate: isolate(parse)) if parts.is_large else parse()


async def _read_body(http: HttpRequest, fields: Collection[str], scheduler: RequestScheduler) -> Parts:
    """It takes a slot among the uploads only once much of it has come, so that one which never comes takes none."""
    declared = int(http.headers.get("content-length", 0))
    _check_size(scheduler, declared)
    if declared > INLINE_BYTES:
        scheduler.service.uploads.check_room()
    receiver = Receiver(http.headers.get("content-type", ""), fields)
    scheduler.push_async_callback(_discard, receiver)
    size = 0
    try:
        async for chunk in http.stream():
            size += len(chunk)
            _check_size(scheduler, size)
            if size > INLINE_BYTES:
                scheduler.count_as_upload()
                await in_thread(scheduler.service.upload_threads, partial(receiver.write, chunk))
            else:
                receiver.write(chunk)
        return receiver.finish()
    except ClientDisconnect:
        raise CallerLeft("The caller left while sending.") from None
    except OSError as error:
        raise Unavailable(f"The upload could not be written to the server's TMPDIR: {error.strerror}.") from error


def _check_size(scheduler: RequestScheduler, size: int) -> None:
    limit = scheduler.service.settings.max_upload_mb
    if size > in_bytes(limit):
        raise TooLarge(f"The body is larger than {limit:g} MB ({variable('max_upload_mb')}).")


async def _discard(receiver: Receiver) -> None:
    if receiver.is_on_disk:
        await asyncio.to_thread(receiver.close)


@asynccontextmanager
async def _while_connected(http: HttpRequest) -> AsyncIterator[None]:
    """Once a body has been read, the only message left to receive is that the caller has gone."""

    async def watch() -> None:
        await http.receive()
        patience.reschedule(0)

    try:
        async with asyncio.timeout(None) as patience:
            watcher = asyncio.create_task(watch())
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        raise CallerLeft("The caller left before the answer.") from None
