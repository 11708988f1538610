import pytest


@pytest.mark.django_db
def test_short_forwarded_for_header_is_rate_limited_by_its_first_address(client, settings):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = 2
    settings.ACCOUNT_RATE_LIMITS = {"login": "2/m/ip"}
    status_codes = [
        client.post("/accounts/login/", headers={"X-Forwarded-For": address}).status_code
        for address in ("192.0.2.1", "192.0.2.1", "192.0.2.1", "192.0.2.2")
    ]
    assert status_codes == [200, 200, 429, 200]
