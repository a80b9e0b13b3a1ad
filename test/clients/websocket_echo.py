"""`serve CERT KEY` echoes messages on a free port; `call URL` sends some."""
import asyncio
import os
import ssl
import sys


async def serve(cert, key):
    import websockets

    async def echo(socket):
        async for message in socket:
            await socket.send(message)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    async with websockets.serve(echo, "127.0.0.1", 0, ssl=context) as server:
        print(server.sockets[0].getsockname()[1], flush=True)
        await asyncio.Future()


def call(url):
    import websocket

    socket = websocket.create_connection(url, timeout=20)
    socket.send("hello")
    print(socket.recv())
    data = os.urandom(500_000)
    socket.send_binary(data)
    print(socket.recv() == data)
    socket.close()


if sys.argv[1] == "serve":
    asyncio.run(serve(*sys.argv[2:]))
else:
    call(sys.argv[2])
