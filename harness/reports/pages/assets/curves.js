// ROC, calibration and error along the cutoff, for teams or for splits side by side.
"use strict";

/** Each of `models` is {name, curves or null, error: the exact error at `cutoff`}. */
function drawCurves(models, cutoff) {
  const STYLES = [["blue", "solid", "circle"], ["red", "dash", "diamond"], ["green", "dashdot", "square"], ["orange", "dot", "triangle-up"]];

  const lines = (look, points) =>
    models.flatMap((model, index) => {
      const [hue, dash, symbol] = STYLES[index];
      const style = { mode: "lines+markers", line: { color: look[hue], dash, width: 2.2 }, marker: { symbol, size: 6 } };
      return model.curves ? [{ name: Charts.text(model.name, 24), ...style, ...points(model.curves, model) }] : [];
    });

  Charts.draw("roc", (look) => ({
    traces: [
      Charts.diagonal("Guessing", 1, look),
      ...lines(look, (curves) => ({
        mode: "lines", x: curves.false_positive_rate, y: curves.true_positive_rate,
        hovertemplate: "%{y:.1%} of positives found<br>%{x:.1%} of negatives flagged<extra></extra>",
      })),
    ],
    x: { title: "False positive rate", range: [-0.01, 1.01] },
    y: { title: "True positive rate", range: [-0.01, 1.02] },
  }));

  Charts.draw("calibration", (look) => {
    const traces = lines(look, (curves) => ({
      x: curves.predicted, y: curves.observed, customdata: curves.rows,
      hovertemplate: "predicted %{x:.1%}<br>observed %{y:.1%}<br>%{customdata:,} rows<extra></extra>",
    }));
    const end = 1.06 * Math.max(0.01, ...traces.flatMap(({ x, y }) => [...x, ...y]));
    return {
      traces: [Charts.diagonal("Perfect", 1, look), ...traces],
      x: { title: "Mean predicted probability", range: [0, end] },
      y: { title: "Share of positives", range: [0, end] },
    };
  });

  Charts.draw("cutoff", (look) => ({
    traces: lines(look, (curves, { error }) => {
      // A wide bin may span the cutoff, and its straight line would miss the published error.
      const known = new Map([...curves.cutoffs.map((edge, index) => [edge, curves.error[index]]), [cutoff, error]]);
      const x = [...known.keys()].sort((a, b) => a - b);
      return { x, y: x.map((edge) => known.get(edge)), hovertemplate: "cutoff %{x:.3~f}<br>error %{y:.4f}<extra></extra>" };
    }),
    x: { title: "Cutoff", range: [-0.02, 1.02] },
    y: { title: "Error", rangemode: "tozero" },
    layout: { shapes: [Charts.rule("x", cutoff, look)] },
  }));
}
