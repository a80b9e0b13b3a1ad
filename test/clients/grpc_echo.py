"""`serve CERT KEY` answers gRPC on a free port; `call URL` makes a unary, a failing and a two-way streaming call."""
import queue
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc


def serve(cert, key):
    def unary(message, context):
        context.set_trailing_metadata([("note", "trailer")])
        return message.upper()

    methods = {
        "Unary": grpc.unary_unary_rpc_method_handler(unary),
        "Fail": grpc.unary_unary_rpc_method_handler(lambda _, context: context.abort(grpc.StatusCode.NOT_FOUND, "gone")),
        "Stream": grpc.stream_stream_rpc_method_handler(lambda messages, _: (each + b"!" for each in messages)),
    }
    server = grpc.server(ThreadPoolExecutor(), [grpc.method_handlers_generic_handler("Echo", methods)])
    credentials = grpc.ssl_server_credentials([(Path(key).read_bytes(), Path(cert).read_bytes())])
    port = server.add_secure_port("127.0.0.1:0", credentials)
    server.start()
    print(port, flush=True)
    server.wait_for_termination()


def call(url):
    with grpc.secure_channel(url.removeprefix("https://"), grpc.ssl_channel_credentials()) as channel:
        reply, outcome = channel.unary_unary("/Echo/Unary").with_call(b"hello", timeout=20)
        print(reply.decode(), dict(outcome.trailing_metadata())["note"])
        failure = channel.unary_unary("/Echo/Fail").future(b"", timeout=20)
        print(failure.code().name, failure.details())
        # Each message is the answer to the last, so a proxy that waits for the body's end would hang.
        outgoing = queue.Queue()
        outgoing.put(b"go")
        for reply in channel.stream_stream("/Echo/Stream")(iter(outgoing.get, None), timeout=20):
            print(reply.decode())
            outgoing.put(reply if len(reply) < 5 else None)


{"serve": serve, "call": call}[sys.argv[1]](*sys.argv[2:])
