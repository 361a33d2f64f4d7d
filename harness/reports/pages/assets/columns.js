// The charts of one column up close. Each takes a column's detail and the look.
"use strict";

const Columns = (() => {
  const rowsOf = (group) => group.negatives + group.positives;
  const withMissing = ({ groups, missing }) => (missing ? [...groups, missing] : groups);
  const RATE = { title: "Positive rate", tickformat: ".2~%", rangemode: "tozero" };
  const className = (name) => `${Charts.text(DATA.target, 18)} = ${Charts.text(name, 18)}`;

  /** Levels go down the side, where long names fit, and bins along the bottom. */
  function bars(detail, look, series, { axis, format, barmode }) {
    const groups = withMissing(detail);
    const labels = groups.map(({ label }) => label);
    const places = groups.map((_, place) => place);
    const sideways = detail.kind === "category";
    const traces = series.map(({ name, color, value }) => ({
      type: "bar", name, marker: { color, line: { color: look.paper, width: 0.5 } },
      ...(sideways ? { orientation: "h", x: groups.map(value), y: places } : { x: places, y: groups.map(value) }),
      customdata: labels.map((label) => Charts.text(label, 60)),
      hovertemplate: `<b>%{customdata}</b><br>%{fullData.name}: %{${sideways ? "x" : "y"}:${format}}<extra></extra>`,
    }));
    const title = Charts.text(detail.name, 30);
    const layout = { barmode, bargap: sideways || barmode === "group" ? 0.3 : 0.06 };
    if (sideways) return { traces, layout, x: axis, y: { ...Charts.rows(title, labels, look), showgrid: false }, rems: height(groups) };
    return { traces, layout, x: { title, ...binTicks(detail, look), showgrid: false, ticks: "outside" }, y: axis, rems: 19 };
  }

  /** A bin of one value is named at its middle, and a wider one at its left edge. */
  function binTicks({ groups, missing, lows }, look) {
    const ticks = thinned(groups.map(({ low, high }, place) => [place - (low === high ? 0 : 0.5), lows[place]]), look);
    const clearOfMissing = ([place]) => groups.length - place >= groups.length / 5;
    const kept = missing ? [...ticks.filter(clearOfMissing), [groups.length, "missing"]] : ticks;
    return { tickvals: kept.map(([place]) => place), ticktext: kept.map(([, text]) => text) };
  }

  /** As many of the [place, text] pairs as fit side by side. */
  function thinned(ticks, look) {
    const letters = ticks.reduce((sum, [, text]) => sum + text.length + 2, 0);
    return ticks.filter((_, at) => at % Math.ceil(letters / (look.narrow ? 30 : 52)) === 0);
  }

  function height(groups) {
    return Math.max(13, 6 + 1.3 * groups.length);
  }

  function counts(detail, look) {
    const series = [
      { name: className(DATA.positive), color: look.orange, value: (group) => group.positives },
      { name: className(DATA.negative), color: look.blue, value: (group) => group.negatives },
    ];
    return bars(detail, look, series, { axis: { title: "Rows" }, format: ",", barmode: "stack" });
  }

  function shares(detail, other, look) {
    const share = (count) => {
      const total = withMissing(detail).reduce((sum, group) => sum + count(group), 0);
      return (group) => count(group) / total;
    };
    const series = [
      { name: "labelled", color: look.blue, value: share(rowsOf) },
      { name: other, color: look.orange, value: share((group) => group.others[other]) },
    ];
    return { ...bars(detail, look, series, { axis: { title: "Share of rows", tickformat: ".2~%" }, format: ".1%", barmode: "group" }), rems: 24 };
  }

  function rateDots(groups, look) {
    const most = Math.max(...groups.map(rowsOf));
    return {
      mode: "markers", cliponaxis: false, hoverinfo: "text",
      marker: { color: look.blue, opacity: 0.9, size: groups.map((group) => 5 + 12 * Math.sqrt(rowsOf(group) / most)), line: { width: 0 } },
      text: groups.map((group) =>
        `<b>${Charts.text(group.label, 60)}</b><br>${(100 * group.positive_rate).toFixed(1)}% of ${rowsOf(group).toLocaleString("en")} rows`),
    };
  }

  function rateByLevel(detail, look) {
    const groups = withMissing(detail);
    return {
      traces: [{ ...rateDots(groups, look), x: groups.map((group) => group.positive_rate), y: groups.map((_, place) => place) }],
      x: RATE,
      y: Charts.rows(Charts.text(detail.name, 30), groups.map(({ label }) => label), look),
      layout: { shapes: [Charts.rule("x", DATA.share, look)] },
      rems: height(groups),
    };
  }

  function rateAlong({ name, kind, groups, curve, lows }, look) {
    const filled = groups.filter(rowsOf);
    const means = filled.map(({ mean }) => mean);
    const traces = [{ ...rateDots(filled, look), name: "Bins", x: means, y: filled.map((group) => group.positive_rate) }];
    if (curve) {
      // Steps between neighbouring bins, so that a far outlier does not coarsen the curve.
      const between = means.slice(1).flatMap((end, at) => Array.from({ length: 20 }, (_, step) => means[at] + ((end - means[at]) * step) / 20));
      const x = [...between, means.at(-1)];
      const y = x.map((value) => 1 / (1 + Math.exp(-curve.intercept - curve.slope * value)));
      traces.unshift({ name: "Logistic curve", mode: "lines", x, y, line: { color: look.red, width: 2.5 }, hoverinfo: "skip" });
    }
    const ticks = thinned(groups.map(({ low }, place) => [low, lows[place]]), look);
    const dated = kind === "date" && { tickvals: ticks.map(([day]) => day), ticktext: ticks.map(([, text]) => text) };
    return { traces, x: { title: Charts.text(name, 30), ...dated }, y: RATE, layout: { shapes: [Charts.rule("y", DATA.share, look)] }, rems: 19 };
  }

  const rate = (detail, look) => (detail.kind === "category" ? rateByLevel : rateAlong)(detail, look);

  return { counts, shares, rate };
})();
