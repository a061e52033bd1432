"""A relay on loopback that delays every byte, to stand for the way to a hub."""

import asyncio
import threading
from contextlib import contextmanager, suppress


@contextmanager
def relay(port, round_trip):
    """Give the address of a relay to a local port, which adds `round_trip` seconds."""
    loop = asyncio.new_event_loop()

    async def carry(reader, writer):
        with suppress(ConnectionError):
            while piece := await reader.read(1 << 16):
                loop.call_later(round_trip / 2, lambda piece=piece: writer.is_closing() or writer.write(piece))
        loop.call_later(round_trip / 2, writer.close)

    async def connect(from_browser, to_browser):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(from_browser, to_server), carry(from_server, to_browser))

    threading.Thread(target=loop.run_forever, daemon=True).start()
    server = asyncio.run_coroutine_threadsafe(asyncio.start_server(connect, "127.0.0.1", 0), loop).result()
    try:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    finally:
        loop.call_soon_threadsafe(server.close)
