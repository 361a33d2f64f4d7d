// The charts of a model's explanation.
"use strict";
{
  const { splits, cutoff, terms, importances } = DATA;
  const BEYOND_ANY_AXIS = 1e300;
  const height = (rows) => Math.max(11, 4 + 1.35 * rows.length);

  drawCurves(splits, cutoff);

  Charts.draw("odds", (look) => {
    const ratios = terms.map((term, place) => ({
      place, name: term.name, value: term.odds_ratio, hasInterval: term.odds_ratio_low !== null,
      low: term.odds_ratio_low ?? term.odds_ratio,
      high: term.odds_ratio_high ?? (term.odds_ratio_low === null ? term.odds_ratio : BEYOND_ANY_AXIS),
    }));
    // A separated term's interval spans hundreds of powers of ten, and would flatten the rest.
    const near = (ratio) => ratio > 1e-4 && ratio < 1e4;
    const powers = [1, ...ratios.flatMap(({ low, value, high }) => [low, value, high]).filter(near)].map(Math.log10);
    const [least, most] = [Math.min(...powers), Math.max(...powers)];
    const room = 0.05 * (most - least) || 0.1;
    const rises = ({ hasInterval, low }) => hasInterval && low > 1;
    const falls = ({ hasInterval, high }) => hasInterval && high < 1;
    const short = (number) => (number === BEYOND_ANY_AXIS ? "∞" : Number(number.toPrecision(4)));
    return {
      traces: [
        [ratios.filter(rises), look.red, look.red],
        [ratios.filter(falls), look.blue, look.blue],
        [ratios.filter((ratio) => !rises(ratio) && !falls(ratio)), look.muted, look.paper],
      ].map(([members, colour, fill]) => ({
        mode: "markers",
        x: members.map(({ value }) => value),
        y: members.map(({ place }) => place),
        text: members.map(({ name, value, low, high, hasInterval }) =>
          `<b>${Charts.text(name, 60)}</b><br>${short(value)}${hasInterval ? ` (${short(low)} to ${short(high)})` : ""}`),
        hoverinfo: "text",
        error_x: Charts.whiskers(members, colour),
        marker: { size: 9, color: fill, line: { color: colour, width: 2 } },
      })),
      x: { title: "Odds ratio (log scale)", type: "log", range: [least - room, most + room] },
      y: Charts.rows("Term", terms.map(({ name }) => name), look),
      layout: { shapes: [Charts.rule("x", 1, look)] },
      rems: height(terms),
      outside: ratios.filter(({ value }) => !near(value)).length,
    };
  });

  Charts.draw("importance", (look) => ({
    traces: [{
      type: "bar", orientation: "h", width: 0.62, marker: { color: look.blue },
      x: importances.map(({ increase }) => increase),
      y: importances.map((_, place) => place),
      customdata: importances.map(({ column }) => Charts.text(column, 60)),
      error_x: { array: importances.map((one) => one.standard_error), color: look.ink, width: 3, thickness: 1.2 },
      hovertemplate: "<b>%{customdata}</b><br>%{x:+.4f}<extra></extra>",
    }],
    x: { title: "Rise in log-loss" },
    y: { ...Charts.rows("Column", importances.map(({ column }) => column), look), showgrid: false },
    rems: height(importances),
  }));
}
