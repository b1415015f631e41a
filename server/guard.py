"""What stands before every route: the rate limit, the cookie, and the defences against other sites."""

import threading
import time
from urllib.parse import urlsplit

from flask import Response, g, request
from werkzeug.exceptions import TooManyRequests, Unauthorized

from server.access import Forbidden, role_with_id
from server.api.asking import host

COOKIE = "tablesight"
REQUESTS_PER_SECOND = 200
BURST = 1000

_MOST_KEYS_HELD = 12
_COOKIE_LIFE_S = 90 * 24 * 3600
_MOST_ADDRESSES = 4096
_OPEN_TO_A_CAMERA = ("camera.frames", "pages.page", "pages.home", "static")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; "
        "connect-src 'self'; font-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class RateLimit:
    """A bucket of tokens for each address."""

    def __init__(self) -> None:
        self._buckets: dict[str | None, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def check(self) -> None:
        now_s = time.monotonic()
        with self._lock:
            tokens, then_s = self._buckets.pop(request.remote_addr, (BURST, now_s))
            tokens = min(BURST, tokens + (now_s - then_s) * REQUESTS_PER_SECOND)
            self._buckets[request.remote_addr] = (tokens - 1 if tokens >= 1 else tokens), now_s
            if len(self._buckets) > _MOST_ADDRESSES:
                del self._buckets[next(iter(self._buckets))]
        if tokens < 1:
            raise TooManyRequests(
                f"This device is sending over {REQUESTS_PER_SECOND} requests a second. Wait a moment.", retry_after=1
            )


def held_keys() -> list[str]:
    """Newest first. A browser may hold several: the referee's laptop shows the projector's page too."""
    return [key for key in request.cookies.get(COOKIE, "").split(".")[:_MOST_KEYS_HELD] if key]


def hand_over(key: str, response: Response) -> Response:
    held = list(dict.fromkeys([key, *held_keys()]))[:_MOST_KEYS_HELD]
    response.set_cookie(COOKIE, ".".join(held), max_age=_COOKIE_LIFE_S, httponly=True, samesite="Lax")
    return response


def admit() -> None:
    if request.endpoint == "pages.join":
        return
    wanted = request.args.get("as")
    role = host().keys.role_for(held_keys(), role_with_id(wanted) if wanted else None)
    if role is None or (wanted and role.id != wanted):
        raise Unauthorized("You need a link to join this game, or yours has been revoked. Ask the referee for one.")
    g.role = role
    if role.kind == "camera" and request.endpoint not in _OPEN_TO_A_CAMERA:
        raise Forbidden("This link is only for the phone that is the camera. Ask the referee for your side's link.")
    if request.method not in ("GET", "HEAD") and not _from_our_pages():
        raise Forbidden("Other sites cannot post here. From a script, send the header X-Tablesight: 1.")


def protect(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _from_our_pages() -> bool:
    # Another site can send neither JSON nor our header without a preflight, which we never allow.
    origin = request.headers.get("Origin")
    try:
        same_origin = origin is None or urlsplit(origin).netloc == request.host
    except ValueError:
        return False
    return same_origin and (request.is_json or request.headers.get("X-Tablesight") == "1")
