// The curves of one team, or of two side by side.
"use strict";

function drawCurves(teams) {
  const series = (look) =>
    teams.flatMap(({ team, curves }, side) => {
      const style = side ? { color: look.red, dash: "dash", symbol: "diamond" } : { color: look.blue, dash: "solid", symbol: "circle" };
      return curves ? [{ name: Charts.text(team, 24), ...style, ...curves }] : [];
    });
  const joined = ({ name, color, dash, symbol }) => ({
    name, mode: "lines+markers", line: { color, dash, width: 2 }, marker: { symbol, size: 7 },
  });

  Charts.draw("roc", (look) =>
    Charts.roc(series(look).map((one) => ({ ...one, x: one.false_positive_rate, y: one.true_positive_rate })), look),
  );

  Charts.draw("calibration", (look) => {
    const end = 1.06 * Math.max(0.01, ...series(look).flatMap((one) => [...one.predicted, ...one.observed]));
    return {
      traces: [
        Charts.diagonal("Perfect", 1, look),
        ...series(look).map((one) => ({
          ...joined(one), x: one.predicted, y: one.observed, customdata: one.rows,
          hovertemplate: "predicted %{x:.1%}<br>observed %{y:.1%}<br>%{customdata:,} rows<extra></extra>",
        })),
      ],
      x: { title: "Mean predicted probability", range: [0, end] },
      y: { title: "Share of positives", range: [0, end] },
    };
  });

  Charts.draw("cutoff", (look) => ({
    traces: series(look).map((one) => ({
      ...joined(one), x: one.cutoffs, y: one.error, hovertemplate: "cutoff %{x}<br>error %{y:.4f}<extra></extra>",
    })),
    x: { title: "Cutoff", range: [-0.02, 1.02] },
    y: { title: "Error", rangemode: "tozero" },
    layout: { shapes: [Charts.rule("x", DATA.cutoff, look)] },
  }));
}
