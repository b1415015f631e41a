"""The Flask app: pages, the API, and one way of refusing."""

import importlib
import logging
import pkgutil

from flask import Flask, Response, g, jsonify, request
from werkzeug.exceptions import HTTPException

from calibration.errors import CalibrationError
from rules.errors import RulesError
from server import api, guard, site
from server.access import Forbidden
from server.api.asking import MOST_JSON_BYTES, NotSaved, known
from server.errors import ServerError
from server.host import Host
from vision.errors import VisionError

_log = logging.getLogger(__name__)


def create_app(host: Host) -> Flask:
    app = Flask(__name__, static_folder=site.PAGES, static_url_path="/pages")
    app.config["MAX_CONTENT_LENGTH"] = MOST_JSON_BYTES
    app.json.sort_keys = False  # type: ignore[attr-defined]  # bands and controls come in the book's order
    app.extensions["tablesight"] = host
    app.before_request(guard.RateLimit().check)
    app.before_request(guard.admit)
    app.after_request(guard.protect)
    app.register_blueprint(site.blueprint)
    for found in pkgutil.iter_modules(api.__path__):
        area = importlib.import_module(f"{api.__name__}.{found.name}")
        if hasattr(area, "blueprint"):
            app.register_blueprint(area.blueprint, url_prefix=f"/api/v1{area.blueprint.url_prefix or ''}")
        if hasattr(area, "attach"):
            area.attach(host)
    for refusal in (CalibrationError, RulesError, ServerError, VisionError):
        app.register_error_handler(refusal, _refuse)
    app.register_error_handler(HTTPException, _refuse_request)
    app.register_error_handler(Exception, _apologise)
    return app


def _refuse(refusal: Exception) -> Response:
    message = str(refusal)
    # A name that the asker sent tells them nothing new, and to withhold it would confirm their guess.
    if "role" in g and any(name not in g.get("sent", "") for name in known().betrayed_by(message)):
        message = "That cannot be done just now. Ask the referee."
    return _error(message, 403 if isinstance(refusal, Forbidden) else 507 if isinstance(refusal, NotSaved) else 400)


def _refuse_request(refusal: HTTPException) -> Response:
    messages = {
        404: "There is nothing at this address. Check it, or open your link again.",
        405: f"This address does not take {request.method}. See the API's documentation.",
        413: f"That is over the limit of {(request.max_content_length or 0) / 1e6:g} MB. Send something smaller.",
    }
    status = refusal.code or 400
    response = _error(messages.get(status) or refusal.description or refusal.name, status)
    response.headers.extend((name, value) for name, value in refusal.get_headers() if name != "Content-Type")
    return response


def _apologise(failure: Exception) -> Response:
    _log.error("%s %s failed", request.method, request.url_rule, exc_info=failure)
    return _error("Tablesight has a fault here. The battle is safe. Report what the server's window shows.", 500)


def _error(message: str, status: int) -> Response:
    response = jsonify(error=message) if request.path.startswith("/api/") else site.notice(message)
    response.status_code = status
    return response
