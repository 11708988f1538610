import os
import sys
import urllib.request

import pytest

from leaderboard.__main__ import load_site_settings


@pytest.mark.parametrize("system_proxies", [{}, {"https": "http://proxy.invalid:3128"}])
def test_system_proxies_are_exported_before_any_fork(monkeypatch, system_proxies):
    """On macOS, urllib calls SystemConfiguration whenever `getproxies_environment` returns nothing."""
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", {})
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(urllib.request, "getproxies", lambda: system_proxies)
        load_site_settings()
        exported_proxies = urllib.request.getproxies_environment()
    assert exported_proxies == system_proxies | {"no": "localhost,127.0.0.1,::1"}
