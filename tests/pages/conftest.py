import numpy as np
import pandas as pd
import pytest
from projects import make_project


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    """A synthetic competition with markup in its title, a column's name and a level."""
    project = make_project(
        tmp_path_factory.mktemp("pages") / "competition", rows=1200, private=True
    )
    for name in ("train", "test"):
        path = project.folder / f"data/{name}.csv"
        table = pd.read_csv(path).replace({"red": "<b>red</b>"})
        rows = np.arange(len(table))
        table["<i>c</i> &amp; %{x}"] = (table["a"] + rows % 7).where(rows % 10 > 0)
        table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rows * 37 % 300, "D")
        if name == "train":
            table.loc[table["b"] > 1.2, "y"] = None
        table.to_csv(path, index=False)
    rules = (project.folder / "competition.toml").read_text()
    title = "</title><img src=x onerror=alert(1)>"
    project.write("competition.toml", rules.replace("Synthetic", title))
    return project


class Tab:
    """It fails the test on any console error, and on any request outside the pages' folder."""

    def __init__(self, page):
        self.page, self.faults, self.requests, self.homes = page, [], [], []
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", self._logged)
        page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: self.requests.append(request.url))

    def _logged(self, message):
        if message.type in ("error", "warning"):
            self.faults.append(message.text)

    def open(self, url):
        self.homes.append(url.split("#")[0].rpartition("/")[0] + "/")
        self.page.goto(url)
        return self

    def settle(self):
        self.page.locator("[aria-busy=true]").first.wait_for(state="detached")

    def charts(self):
        """The visible charts by name, each checked for marks, titled axes and a sentence."""
        self.settle()
        charts = self.page.locator("figure:visible").evaluate_all(
            """figures => figures.map(figure => ({
                name: figure.dataset.chart,
                marks: figure.querySelectorAll(
                    ".cartesianlayer :is(path.point, .point path, .js-line, .hm image)").length,
                axes: [...figure.querySelectorAll(".xtitle, .ytitle")].map(t => t.textContent),
                sentence: figure.querySelector("figcaption p").textContent.trim(),
                texts: [...figure.querySelectorAll("svg text")].map(text => text.textContent),
                traces: figure.querySelector(".plot").data,
            }))"""
        )
        for chart in charts:
            assert chart["marks"] > 0, chart["name"]
            assert len(chart["axes"]) == 2 and all(chart["axes"]), chart["name"]
            assert chart["sentence"].endswith("."), chart["name"]
        return {chart["name"]: chart for chart in charts}

    def texts(self, selector):
        return [text.strip() for text in self.page.locator(selector).all_text_contents()]

    def rows(self, table):
        return self.page.locator(f"{table} tbody tr:visible").evaluate_all(
            "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
        )

    def assert_fits_a_phone(self):
        self.page.set_viewport_size({"width": 360, "height": 740})
        self.page.wait_for_function(
            """() => [...document.querySelectorAll(".plot:not(.wide) .main-svg")]
                .every(svg => svg.getBoundingClientRect().right <= 360)"""
        )
        assert self.page.evaluate("document.documentElement.scrollWidth") == 360

    def assert_clean(self):
        allowed = (*self.homes, "blob:", "data:")
        assert [url for url in self.requests if not url.startswith(allowed)] == []
        assert self.faults == []
        assert self.page.locator("img, svg a, body script").count() == 0


@pytest.fixture
def visit(browser):
    """Opens a path from disk, or a URL, in a browser context with the given options."""
    tabs = []

    def open_tab(address, fragment="", **options):
        context = browser.new_context(viewport={"width": 1280, "height": 800}, **options)
        tabs.append(Tab(context.new_page()))
        return tabs[-1].open((address if isinstance(address, str) else address.as_uri()) + fragment)

    yield open_tab
    for tab in tabs:
        tab.assert_clean()
        tab.page.context.close()
