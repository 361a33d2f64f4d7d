// The charts of the training data.
"use strict";
{
  const { target, classes, strongest, missing, correlations, details, comparisons } = DATA;
  const percent = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);
  const SHARE = { tickformat: ".1~%" };

  Charts.draw("classes", (look) => {
    const bars = classes.map(({ name, rows, share, positive }) => ({
      name, value: rows, label: `${rows.toLocaleString("en")} (${percent(share)})`, colour: positive ? look.orange : look.blue,
    }));
    return Charts.bars(bars, { title: "Rows" }, Charts.text(target, look.narrow ? 14 : 24), look, strongest.length);
  });

  Charts.draw("strength", (look) =>
    Charts.bars(strongest.map((bar) => ({ ...bar, label: bar.value.toFixed(2) })), { title: "Strength" }, "Column", look, classes.length),
  );

  Charts.draw("missing", (look) =>
    Charts.bars(missing.map((bar) => ({ ...bar, label: percent(bar.value) })), { title: "Share of rows", ...SHARE }, "Column", look),
  );

  Charts.draw("correlations", (look) => {
    const { names, values } = correlations;
    // The lower triangle says it all.
    const [rows, columns] = [names.slice(1), names.slice(0, -1)];
    const z = rows.map((_, row) => columns.map((_, column) => (column <= row ? values[row + 1][column] : null)));
    const places = columns.map((_, place) => place);
    const many = columns.length > 14;
    const rounded = (r) => r.toFixed(2).replace(/^-(?=0\.00)/, "").replace("-", "−");
    const written = (r) => (r === null ? "" : many ? rounded(r).replace("0.", ".") : rounded(r));
    return {
      traces: [{
        type: "heatmap", z, zmin: -1, zmax: 1, xgap: 2, ygap: 2, hoverongaps: false,
        // Deep ends in both themes, so that the values on them can be read.
        colorscale: [[0, "#0067a5"], [0.5, look.middle], [1, "#b84f00"]],
        colorbar: { thickness: 12, outlinewidth: 0, len: 220, lenmode: "pixels", y: 1, yanchor: "top", dtick: 0.5 },
        text: z.map((row) => row.map(written)), texttemplate: "%{text}", textfont: { size: many ? 10 : 14 },
        customdata: rows.map((row) => columns.map((column) => `${Charts.text(row, 40)}<br>${Charts.text(column, 40)}`)),
        hovertemplate: "%{customdata}<br><b>%{z:.3f}</b><extra></extra>",
      }],
      x: { title: "Column", tickvals: places, ticktext: Charts.labels(columns, 20), tickangle: -40, showgrid: false, showline: false },
      y: { ...Charts.rows("Column", rows, look), showgrid: false },
      rems: Math.max(17, 9 + (many ? 1.6 : 2.1) * rows.length),
      leastWidth: 240 + (many ? 31 : 42) * columns.length,
    };
  });

  details.forEach((detail, index) => {
    Charts.draw(`counts-${index}`, (look) => Columns.counts(detail, look));
    Charts.draw(`rate-${index}`, (look) => Columns.rate(detail, look));
  });

  comparisons.forEach(({ name, gaps, details: byGap }, index) => {
    Charts.draw(`gaps-${index}`, (look) => {
      const bars = gaps.map((gap) => ({ ...gap, label: percent(gap.value) + (gap.clear ? " *" : ""), colour: gap.clear ? look.red : look.grey }));
      return { ...Charts.bars(bars, { title: "Gap", ...SHARE }, "Column", look), rems: Math.max(24, 4 + 1.35 * bars.length) };
    });
    const choice = document.getElementById(`compared-${index}`);
    choice.append(...byGap.map((place) => new Option(details[place].name, place)));
    const draw = () => Charts.draw(`shares-${index}`, (look) => Columns.shares(details[choice.value], name, look));
    choice.addEventListener("change", draw);
    draw();
  });

  function openLinkedColumn() {
    document.querySelector("details:target")?.setAttribute("open", "");
  }
  addEventListener("hashchange", openLinkedColumn);
  addEventListener("load", openLinkedColumn);
}
