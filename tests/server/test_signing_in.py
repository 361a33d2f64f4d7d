import httpx
import pytest
from server.hosting import sloped


def test_the_cookie_is_out_of_scripts_reach_and_bound_to_tls_behind_a_proxy(server):
    token = server.team("baker").token

    def cookie(**headers):
        answer = httpx.post(
            f"{server.url}/sign-in", data={"token": f" {token}\n"}, headers=headers, trust_env=False
        )
        return answer.headers["Set-Cookie"], answer.headers

    plain, _ = cookie()
    secure, headers = cookie(**{"X-Forwarded-Proto": "https"})
    assert "HttpOnly" in plain and "SameSite=lax" in plain and token not in plain
    assert secure.startswith("__Host-") and "Secure" in secure
    assert "max-age" in headers["Strict-Transport-Security"]


@pytest.mark.parametrize("path", ["/", "/team", "/absent", "/api/team", "/assets/frame.css"])
def test_every_answer_carries_the_security_headers(server, path):
    headers = server.get(path).headers

    policy = headers["Content-Security-Policy"]
    assert "script-src 'self';" in policy and "frame-ancestors 'none'" in policy
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_a_form_needs_its_key_and_must_come_from_this_site(server):
    team = server.team("guarded")
    client, key = team.session()
    _, other_key = server.team("neighbour").session()

    def upload(key, **headers):
        files = {"entry": ("model.py", sloped(1))}
        return client.post("/upload", data={"key": key}, files=files, headers=headers).status_code

    assert upload("") == upload(other_key) == upload("é") == 403
    assert upload(key, Origin="http://127.0.0.1:1") == upload(key, Origin="null") == 403
    assert upload(key, **{"Sec-Fetch-Site": "same-site"}) == 403
    assert client.post("/pick", data={"upload": "best"}).status_code == 403
    assert client.post("/sign-out").status_code == 403
    foreign = {"Sec-Fetch-Site": "cross-site"}
    assert client.post("/sign-in", data={"token": team.token}, headers=foreign).status_code == 403
    assert team.overview()["uploads"] == []
    assert upload(key, Origin=server.url) == 303


def test_guessing_at_a_token_is_stopped_without_locking_out_the_class(server):
    guessed, classmate = server.teams("guessed", "classmate")

    def sign_in(token):
        return server.get("/api/team", headers={"Authorization": f"Bearer {token}"}).status_code

    assert [sign_in(guessed.token[:-4] + "zzzz") for _ in range(11)] == [401] * 10 + [429]
    assert sign_in(guessed.token) == 429
    assert sign_in(classmate.token) == 200


def test_signing_out_or_a_revoked_token_ends_the_session_for_good(server):
    team = server.team("leaver")
    first, key = team.session()
    second, _ = team.session()
    kept = dict(first.cookies)

    first.post("/sign-out", data={"key": key})
    first.cookies.update(kept)
    assert first.get("/kit.zip").status_code == 401
    assert second.get("/kit.zip").status_code == 200

    server.project.harness("teams", "revoke", "LEAVER")
    assert second.get("/kit.zip").status_code == 401
    assert team.send(sloped(1)).status_code == 401

    token = server.project.harness("teams", "token", "leaver").stdout.splitlines()[-1]
    assert server.get("/api/team", headers={"Authorization": f"Bearer {token}"}).is_success
