// A team's report. The address says whose: team.html#team=ada&with=grace
"use strict";
{
  const { teams, baseline, words, digits } = DATA;
  const ranked = teams.filter((team) => team.score);
  const byId = (id) => document.getElementById(id);
  const ABSENT = "–";
  const written = (options) => {
    const style = new Intl.NumberFormat("en", { signDisplay: "negative", ...options });
    return (value) => (value === null || Number.isNaN(value) ? ABSENT : style.format(value).replace("-", "−"));
  };
  const fixed = written({ minimumFractionDigits: digits, maximumFractionDigits: digits });
  const signed = written({ minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "exceptZero" });
  const percent = written({ style: "percent", minimumFractionDigits: 1 });
  const whole = written({});
  const capital = (word) => word[0].toUpperCase() + word.slice(1);
  const span = (team) => (team.rank_low === team.rank_high ? `${team.rank_low}` : `${team.rank_low} to ${team.rank_high}`);

  function say(element, text) {
    element.textContent = text;
    element.hidden = !text;
  }

  function fillTable(table, headers, rows) {
    const line = (texts, isHeader) => {
      const row = document.createElement("tr");
      texts.forEach((textContent, column) => {
        const cell = document.createElement(isHeader || !column ? "th" : "td");
        row.append(Object.assign(cell, { textContent, className: column ? "number" : "", scope: isHeader ? "col" : "row" }));
      });
      return row;
    };
    table.tHead.replaceChildren(line(headers, true));
    table.tBodies[0].replaceChildren(...rows.map((texts) => line(texts, false)));
    table.parentElement.hidden = !rows.length;
  }

  function fillTiles(team) {
    const tile = (id, ...texts) => byId(`tile-${id}`).querySelectorAll("p").forEach((line, index) => say(line, texts[index]));
    const before = team.public_rank ? ` On the public rows its rank was ${team.public_rank}.` : "";
    tile("rank", `${team.rank} of ${ranked.length}`, `By ${words[DATA.rank_by]}. We are 95% sure that its true rank is ${span(team)}.${before}`);
    for (const [name, gain] of Object.entries(team.gains)) {
      const verdict = gain.clear ? "Clearly better than" : gain.beats ? "Within luck of" : gain.high < 0 ? "Clearly worse than" : "No better than";
      tile(name, fixed(team.score[name]), `${verdict} the baseline: a gain of ${signed(gain.value)} (${signed(gain.low)} to ${signed(gain.high)}).`);
    }
  }

  function fillScores(pair) {
    const [own, other] = pair;
    const scores = Object.entries(words).map(([name, word]) => [
      capital(word),
      ...pair.map((team) => fixed(team.score[name])),
      ...(other ? [signed(own.score[name] === null ? null : own.score[name] - other.score[name])] : []),
      fixed(baseline.score[name]),
    ]);
    const unranked = other ? ["", ""] : [""];
    const ranks = [["Rank", ...pair.map((team) => team.rank), ...unranked], ["Rank range", ...pair.map(span), ...unranked]];
    fillTable(byId("scores"), ["Score", ...pair.map(({ team }) => team), ...(other ? ["Difference"] : []), "Baseline"], [...scores, ...ranks]);
  }

  function fillParams(pair) {
    const params = pair.map((team) => new Map(team.params));
    const names = new Set(params.flatMap((own) => [...own.keys()]));
    const rows = [...names].map((name) => [name, ...params.map((own) => own.get(name) ?? ABSENT)]);
    fillTable(byId("params"), ["Parameter", ...pair.map(({ team }) => team)], rows);
    const notes = pair.map(({ team, refit, cut_short, params }) => {
      if (!refit) return `${team} sent a file of predictions, so nothing was fitted here.`;
      if (cut_short) return `The search of ${team} ran out of time.`;
      return params.length ? "" : `${team} was built with its own defaults.`;
    });
    say(byId("params-note"), notes.join(" ").trim());
  }

  function fillConfusion(place, team) {
    place.hidden = !team;
    if (!team) return;
    const { true_negatives, false_positives, false_negatives, true_positives } = team.confusion;
    const found = percent(true_positives / (true_positives + false_negatives));
    const flagged = percent(false_positives / (false_positives + true_negatives));
    place.firstChild.textContent = `${team.team} finds ${found} of the positives, and flags ${flagged} of the negatives.`;
    for (const cell of place.querySelectorAll("[data-count]")) cell.textContent = whole(team.confusion[cell.dataset.count]);
  }

  function fillCurves(pair) {
    const without = pair.filter((team) => !team.curves).map(({ team }) => team);
    const reason = "the predictions do not fill two bins that are large enough to hide the labels.";
    say(byId("no-curves"), without.length ? `No curves for ${without.join(" or ")}: ${reason}` : "");
    byId("curves").hidden = without.length === pair.length;
    drawCurves(pair.map(({ team, curves, score }) => ({ name: team, curves, error: score.error })), DATA.cutoff);
  }

  function show() {
    const address = new URLSearchParams(location.hash.slice(1));
    const find = (among, name) => among.find(({ key }) => new URLSearchParams(`key=${key}`).get("key") === address.get(name));
    const own = address.has("team") ? find(teams, "team") : teams[0];
    const other = find(ranked.filter((team) => team !== own), "with");
    byId("team").value = own?.key ?? "";
    byId("with").value = other?.key ?? "";
    byId("report").hidden = !own?.score;
    document.querySelector("h1").textContent = own?.team ?? "Team reports";
    document.title = `${own?.team ?? "Team reports"}: ${DATA.title}`;
    if (!own) return say(byId("message"), teams.length ? `No team on this leaderboard is named "${address.get("team")}".` : "There are no entries yet.");
    say(byId("message"), own.score ? own.message : `Not scored (${own.status}). ${own.message}`);
    if (!own.score) return;
    const pair = other ? [own, other] : [own];
    fillTiles(own);
    fillScores(pair);
    fillParams(pair);
    fillConfusion(byId("confusion-own"), own);
    fillConfusion(byId("confusion-other"), other);
    fillCurves(pair);
  }

  for (const [id, choices] of [["team", teams], ["with", ranked]]) {
    byId(id).append(...choices.map(({ team, key, rank, status }) => new Option(`${team} (${rank ?? status})`, key)));
    byId(id).addEventListener("change", () => {
      const chosen = ["team", "with"].filter((name) => byId(name).value);
      location.replace(`#${chosen.map((name) => `${name}=${byId(name).value}`).join("&")}`);
    });
  }
  // The skip link changes the address too, and names no team.
  addEventListener("hashchange", () => location.hash === "#main" || show());
  show();
}
