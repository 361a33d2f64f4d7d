// The leaderboard's charts.
"use strict";
{
  const { teams, baseline, blend, words, scales, digits } = DATA;
  const MOST_NAMED = 40;
  const crowded = teams.length > MOST_NAMED;
  const number = (field, sign = "") => `%{${field}:${sign}.${digits}f}`;
  const openReport = (point) => point.customdata?.url && location.assign(point.customdata.url);

  for (const [name, scale] of Object.entries(scales)) {
    const gains = teams.map((team, index) => ({ ...team, ...team.gains[name], place: crowded ? team.rank : index }));
    const outside = gains.filter((gain) => gain.value < scale.low).length;
    const room = 0.04 * (scale.high - scale.low);
    Charts.draw(`gain-${name}`, (look) => ({
      traces: [
        [gains.filter((gain) => gain.clear), look.blue, true],
        [gains.filter((gain) => !gain.clear && gain.high >= 0), look.grey, false],
        [gains.filter((gain) => gain.high < 0), look.red, true],
      ].map(([members, colour, filled]) => ({
        mode: "markers",
        x: members.map((gain) => gain.value),
        y: members.map((gain) => gain.place),
        text: members.map((gain) => Charts.text(gain.team, 60)),
        customdata: members.map(({ url, low, high }) => ({ url, low, high })),
        error_x: crowded ? Charts.whiskers(members, `${colour}55`, 1) : Charts.whiskers(members, colour),
        marker: { size: crowded ? 4 : 9, color: filled ? colour : look.paper, line: { color: colour, width: crowded ? 1 : 2 } },
        hovertemplate: `<b>%{text}</b><br>${number("x", "+")} (${number("customdata.low", "+")} to ${number("customdata.high", "+")})<extra></extra>`,
      })),
      x: { title: `Gain in ${words[name]}`, ...(outside && { range: [scale.low - room, scale.high + room] }) },
      y: crowded ? { title: "Rank", autorange: "reversed" } : Charts.rows("Team, by rank", teams.map(({ team }) => team), look),
      layout: { shapes: [Charts.rule("x", 0, look)] },
      rems: crowded ? 26 : Math.max(12, 4 + 1.25 * teams.length),
      outside,
      onClick: openReport,
    }));
  }

  function dots(members, x, y, look, hovertemplate) {
    return {
      mode: crowded ? "markers" : "markers+text",
      text: members.map(({ rank }) => rank ?? ""),
      textfont: { color: look.paper, size: 11, weight: 700 },
      x: members.map(x),
      y: members.map(y),
      customdata: members.map(({ team, url }) => ({ url, team: Charts.text(team, 60) })),
      marker: { size: crowded ? 7 : 20, color: look.blue, opacity: crowded ? 0.7 : 1, line: { color: look.paper, width: 1 } },
      hovertemplate: `<b>%{customdata.team}</b><br>${hovertemplate}<extra></extra>`,
    };
  }

  Charts.draw("scores", (look) => {
    const near = teams.filter((team) => team.gains.log_loss.value >= scales.log_loss.low);
    const view = (name) => {
      const values = [...near, baseline, blend ?? baseline].map(({ score }) => score[name]);
      const [low, high] = [Math.min(...values), Math.max(...values)];
      const room = 0.08 * (high - low) || 0.01;
      return [low - room, high + room];
    };
    const scores = `log-loss ${number("x")}<br>error ${number("y")}`;
    const point = (name, members, marker) => ({
      ...dots(members, ({ score }) => score.log_loss, ({ score }) => score.error, look, scores), name, ...(marker && { marker }),
    });
    const first = teams.filter(({ rank }) => rank === 1);
    const firstName = first.length > 1 ? "Ranked first" : `First: ${Charts.text(first[0].team, 24)}`;
    return {
      traces: [
        point("Teams", teams.slice(first.length).reverse()),
        point("Baseline", [{ ...baseline, team: "Baseline" }], { symbol: "x", size: 12, color: look.muted }),
        ...(blend ? [point("Class blend", [{ ...blend, team: "Class blend" }], { symbol: "diamond", size: 12, color: look.green })] : []),
        { ...point(firstName, first, { symbol: "star", size: 24, color: look.orange, line: { color: look.paper, width: 1 } }), mode: "markers" },
      ],
      x: { title: "Log-loss", range: view("log_loss") },
      y: { title: "Error", range: view("error") },
      layout: { shapes: [Charts.rule("x", baseline.score.log_loss, look), Charts.rule("y", baseline.score.error, look)] },
      outside: teams.length - near.length,
      onClick: openReport,
    };
  });

  Charts.draw("moves", (look) => {
    const ranks = { range: [teams.length * 1.03 + 0.5, 0.5 - teams.length * 0.03], ...(teams.length <= 15 && { dtick: 1 }) };
    const moved = teams.filter((team) => team.public_rank);
    return {
      traces: [
        Charts.diagonal("No move", teams.length + 1, look),
        { ...dots(moved, (team) => team.public_rank, (team) => team.rank, look, "public %{x}, private %{y}"), name: "Teams" },
      ],
      x: { title: "Public rank", ...ranks },
      y: { title: "Private rank", ...ranks },
      onClick: openReport,
    };
  });
}
