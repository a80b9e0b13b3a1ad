"""Flask's query, form and JSON as one set of parameters. It answers with what it understood."""
import logging
import sys

from flask import Flask, request
from werkzeug.serving import make_server

app = Flask(__name__)
logging.disable()


@app.route("/refunds", methods=["GET", "POST", "DELETE"])
def refunds():
    body = request.get_json(silent=True)
    in_json = [body["do_it"]] if isinstance(body, dict) and "do_it" in body else []
    method = request.values.get("_method", request.method).upper()
    return {"route": "refunds", "method": method, "value": request.values.getlist("do_it") + in_json}


server = make_server("127.0.0.1", 0, app)
print(f"http://127.0.0.1:{server.port} ", file=sys.stderr, flush=True)
server.serve_forever()
