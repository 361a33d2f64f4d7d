import pytest
from server.hosting import BROKEN, sloped


@pytest.mark.parametrize("width", [1280, 390])
def test_a_team_goes_from_signing_in_to_the_updated_leaderboard(server, browser, width):
    from playwright.sync_api import expect

    team = server.team(f"<i>Zoë's, {width}")
    context = browser.new_context(viewport={"width": width, "height": 800})
    context.set_default_timeout(60_000)
    expect.set_options(timeout=60_000)
    complaints, addresses = [], []
    context.on("console", lambda message: complaints.append(message.text))
    context.on("weberror", lambda error: complaints.append(str(error.error)))
    context.on("request", lambda request: addresses.append(request.url))
    page = context.new_page()

    def choose(name, content):
        file = {"name": name, "mimeType": "text/plain", "buffer": content.encode()}
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_role("button", name="Upload", exact=True).click()

    page.goto(f"{server.url}/team")
    page.get_by_label("token").fill(team.token)
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("h1")).to_have_text(team.name)
    # The heading is there before the script that checks a file's size.
    page.wait_for_load_state()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the kit").click()
    assert download.value.suggested_filename == "kit.zip"

    choose("big.py", "#" * 2**21)
    assert "limit of 1 MB" in page.evaluate(
        "document.querySelector(':invalid[type]').validationMessage"
    )
    choose("first.py", BROKEN)
    expect(page.locator("#upload-1")).to_contain_text("<b>my secret idea</b>")
    choose("second.py", sloped(0.5))
    expect(page.locator("#upload-2")).to_contain_text("scored")
    choose("third.py", sloped(1.5))
    expect(page.locator("#upload-3")).to_contain_text("Counts")
    page.locator("#upload-2").get_by_role("button", name="Pick").click()
    expect(page.locator("#upload-2")).to_contain_text("Counts")
    score = page.locator("#upload-2 td.main").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    if width == 1280:
        page.get_by_role("link", name="Leaderboard", exact=True).click()
        expect(page.locator("tr", has_text=team.name)).to_contain_text(score)
        server.team("latecomer").score(sloped(1.2))
        expect(page.locator("tr", has_text="latecomer")).to_be_visible()
        page.get_by_role("link", name="Your team").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("token")).to_be_visible()
    context.close()

    assert complaints == []
    assert all(url.startswith(server.url) and team.token not in url for url in addresses)
