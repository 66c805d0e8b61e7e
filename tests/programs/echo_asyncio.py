"""Coroutines that exchange messages with an echo server over loopback TCP."""

import asyncio


async def echo(reader, writer):
    async for line in reader:
        writer.write(line)
    writer.close()


async def talk(address):
    reader, writer = await asyncio.open_connection(*address)
    for number in range(20):
        writer.write(b"message %d\n" % number)
        await reader.readline()
    writer.write_eof()
    await reader.read()
    writer.close()


async def main():
    async with await asyncio.start_server(echo, "127.0.0.1", 0) as server:
        await asyncio.gather(*(talk(server.sockets[0].getsockname()) for _ in range(4)))


asyncio.run(main())
