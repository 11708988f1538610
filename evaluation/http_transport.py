"""An httpx transport that selects each request's proxy from the environment.

httpx parses all proxy variables when a client is created, and raises on values that other programs accept,
such as an IPv6 network in NO_PROXY, even if no request would use them.
"""

from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.request import getproxies

import httpx
from socksio import SOCKSError

_LOOPBACK_PATTERNS = ("localhost", "127.0.0.0/8", "::1")
_DEFAULT_PORTS = {"http": 80, "https": 443}


class TransportConfigurationError(httpx.TransportError):
    """An environment variable has an unusable value, so a retry cannot succeed."""


class EnvironmentProxyTransport(httpx.BaseTransport):
    """Applies HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY to each request, including redirects."""

    def __init__(self) -> None:
        self._proxies = getproxies()
        self._transports_by_proxy_key: dict[str | None, httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy_key = select_proxy_key(request.url, self._proxies)
        if proxy_key not in self._transports_by_proxy_key:
            self._transports_by_proxy_key[proxy_key] = self._create_transport(proxy_key)
        try:
            return self._transports_by_proxy_key[proxy_key].handle_request(request)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, SOCKSError) as error:
            if proxy_key is None:
                raise
            reason = str(error).rstrip(".")
            raise httpx.ProxyError(f"{reason} (through the proxy in {proxy_key.upper()}_PROXY)") from error

    def close(self) -> None:
        for transport in self._transports_by_proxy_key.values():
            transport.close()

    def _create_transport(self, proxy_key: str | None) -> httpx.HTTPTransport:
        proxy = _parse_proxy(proxy_key, self._proxies[proxy_key]) if proxy_key else None
        try:
            return httpx.HTTPTransport(proxy=proxy)
        except OSError as error:
            raise TransportConfigurationError(
                f"the certificates in SSL_CERT_FILE or SSL_CERT_DIR are unreadable ({error.strerror})"
            ) from None


def select_proxy_key(url: httpx.URL, proxies: dict[str, str]) -> str | None:
    """Return the key of `proxies`, a result of `getproxies`, that applies to `url`, or None for no proxy.

    A loopback address is never proxied: the proxy cannot reach it, and would receive the request's token.
    """
    bypass_patterns = (*_LOOPBACK_PATTERNS, *proxies.get("no", "").lower().replace(",", " ").split())
    if url.scheme not in _DEFAULT_PORTS or any(_matches_pattern(url, pattern) for pattern in bypass_patterns):
        return None
    return next((key for key in (url.scheme, "all") if proxies.get(key)), None)


def _matches_pattern(url: httpx.URL, pattern: str) -> bool:
    """`pattern` is `*`, an IP network, or a host or domain with an optional scheme and port."""
    if pattern == "*":
        return True
    with suppress(ValueError):
        network = ip_network(pattern, strict=False)
        with suppress(ValueError):
            return ip_address(url.host) in network
        return False
    scheme, _, authority = pattern.rpartition("://")
    try:
        pattern_url = httpx.URL(f"all://{authority.lstrip('*.')}")
        return (
            scheme in ("", "all", url.scheme)
            and pattern_url.port in (None, url.port or _DEFAULT_PORTS[url.scheme])
            and f".{url.host}".endswith(f".{pattern_url.host}")
        )
    except (httpx.InvalidURL, ValueError):
        return False


def _parse_proxy(proxy_key: str, value: str) -> httpx.Proxy:
    """The error message omits `value`, which may contain a password."""
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(value if "://" in value else f"http://{value}")
        if url.host:
            # GNOME exports socks://, which httpx does not know.
            return httpx.Proxy(url.copy_with(scheme="socks5") if url.scheme == "socks" else url)
    raise TransportConfigurationError(
        f"{proxy_key.upper()}_PROXY must be an http://, https://, socks5:// or socks5h:// URL, "
        "such as http://HOST:3128"
    )
