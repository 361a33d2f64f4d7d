// One look and one set of controls for every chart. Pages only describe what to draw.
"use strict";

const DATA = JSON.parse(document.getElementById("data").textContent);

const Charts = (() => {
  // Okabe and Ito's hues. No chart relies on colour alone: series also differ in dash or marker.
  const PALETTES = {
    light: {
      paper: "#ffffff", ink: "#16202c", muted: "#536171", grid: "#e6ebf1", middle: "#f4f6f9",
      blue: "#0072b2", orange: "#e69f00", red: "#d55e00", green: "#009e73", grey: "#8794a4",
    },
    dark: {
      paper: "#17202b", ink: "#e9eef4", muted: "#a2b0c0", grid: "#273342", middle: "#202b39",
      blue: "#56b4e9", orange: "#e69f00", red: "#f08a4b", green: "#2fc59b", grey: "#8794a4",
    },
  };
  // Plotly's own bar cannot be reached on a phone, and offers to upload the chart.
  const CONFIG = { displayModeBar: false, showTips: false, typesetMath: false, doubleClick: false };
  const TOUCH = matchMedia("(pointer: coarse)").matches;
  const descriptions = new Map();
  const waiting = new Set();

  const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);
  const plotOf = (figure) => figure.querySelector(".plot");

  /** Plotly reads tags in any string, so users' text goes through here. */
  function text(typed, longest = Infinity) {
    const letters = [...String(typed)];
    // Long names are cut in the middle, since Clinic_North and Clinic_South differ at the end.
    if (letters.length > longest) letters.splice(longest >> 1, letters.length - longest + 1, "…");
    return letters.join("").replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  }

  /** Names to set side by side. Where they are too long, a prefix that most of them share goes first. */
  function labels(typed, longest) {
    const names = typed.map(String);
    const middle = names.toSorted()[names.length >> 1] ?? "";
    const shared = [...middle.matchAll(/_(?=.)/g)]
      .map(({ index }) => middle.slice(0, index + 1))
      .findLast((prefix) => names.filter((name) => name.startsWith(prefix)).length > Math.max(1, names.length / 2));
    const crowded = shared && names.some((name) => name.startsWith(shared) && name.length > longest);
    return names.map((name) => text(crowded && name.startsWith(shared) ? `…${name.slice(shared.length)}` : name, longest));
  }

  function compose(figure, colours, size, width) {
    const chart = descriptions.get(figure)({ ...colours, narrow: width < 34 * size, longestName: Math.min(40, Math.round((0.62 * width) / size)) });
    const axis = ({ title, ...rest }) => ({
      title: { text: title, standoff: 0.7 * size, font: { size } },
      automargin: true, gridcolor: colours.grid, linecolor: colours.grey, zeroline: false,
      tickfont: { color: colours.muted }, exponentformat: "power", minexponent: 7, separatethousands: true,
      ...(rest.type === "log" && { tickformat: "~g", minorloglabels: "complete", nticks: width < 34 * size ? 4 : 8 }),
      ...rest,
    });
    const layout = {
      width: Math.max(width, chart.leastWidth ?? 0),
      height: Math.round((chart.rems ?? 22) * size / 0.85),
      font: { family: getComputedStyle(figure).fontFamily, size, color: colours.ink },
      paper_bgcolor: colours.paper,
      plot_bgcolor: colours.paper,
      margin: { l: 10, r: 16, t: 10, b: 10 },
      xaxis: axis({ showline: true, ...chart.x }),
      yaxis: axis(chart.y),
      showlegend: chart.traces.some((trace) => trace.name),
      legend: { orientation: "h", x: 0, y: 1.01, yanchor: "bottom", traceorder: "normal" },
      hovermode: "closest",
      hoverlabel: { bgcolor: colours.paper, bordercolor: colours.grey, font: { color: colours.ink, size } },
      // On a phone, a drag must scroll the page.
      dragmode: TOUCH ? false : "zoom",
      ...chart.layout,
    };
    // Plotly writes into what it is given, and a reset needs the ranges as they were.
    const data = chart.traces.map((trace) => ({ showlegend: Boolean(trace.name), ...trace }));
    return { ...structuredClone({ data, layout }), outside: chart.outside ?? 0, onClick: chart.onClick };
  }

  async function paint(figure) {
    const plot = plotOf(figure);
    plot.dataset.width = plot.clientWidth;
    if (!plot.clientWidth) return;
    const colours = PALETTES[document.documentElement.dataset.theme];
    const { data, layout, outside, onClick } = compose(figure, colours, 0.85 * rem(), plot.clientWidth);
    const scrolls = layout.width > plot.clientWidth;
    plot.classList.toggle("wide", scrolls);
    plot.style.height = `${layout.height + (scrolls ? 20 : 0)}px`;
    await Plotly.newPlot(plot, data, layout, CONFIG);
    // A tap is a phone's only way to see a point's label, so there it must lead nowhere.
    if (onClick && !TOUCH) plot.on("plotly_click", ({ points }) => onClick(points[0]));
    plot.on("plotly_doubleclick", () => schedule(figure));
    sayOutside(figure, outside);
  }

  function sayOutside(figure, count) {
    figure.querySelector(".outside").textContent = count ? `${count} far outside this view` : "";
    figure.querySelector("[data-action=all]").hidden = !count;
  }

  // One chart per task, so that the page answers while it draws.
  function schedule(figure) {
    if (waiting.has(figure)) return;
    waiting.add(figure);
    figure.ariaBusy = "true";
    setTimeout(async () => {
      waiting.delete(figure);
      await paint(figure);
      figure.ariaBusy = String(waiting.has(figure));
    });
  }

  function move(figure, scale, right = 0, up = 0) {
    const plot = plotOf(figure);
    const change = TOUCH ? { dragmode: "pan" } : {};
    for (const [name, shift] of [["xaxis", right], ["yaxis", up]]) {
      const [low, high] = plot.layout[name].range;
      const middle = (low + high) / 2 + shift * (high - low);
      const half = (scale * (high - low)) / 2;
      change[`${name}.range`] = [middle - half, middle + half];
    }
    Plotly.relayout(plot, change);
  }

  // Always on white, titled and at one size, as a report needs it. The reader's zoom is kept.
  function save(figure) {
    const title = figure.querySelector("h3").textContent;
    const subject = document.querySelector("h1").textContent;
    const outside = figure.querySelector(".outside").textContent;
    const { data, layout } = compose(figure, PALETTES.light, 15, 900);
    const shown = plotOf(figure);
    for (const name of ["xaxis", "yaxis"]) {
      if (!shown.layout[name].autorange) layout[name].range = [...shown.layout[name].range];
    }
    data.forEach((trace, index) => (trace.visible = shown.data[index].visible));
    layout.title = {
      text: `<b>${text(title, 80)}</b><br>${text(subject, 80)}${outside && ` (${outside})`}`,
      x: 0.02, y: 1, yanchor: "top", pad: { t: 32 }, font: { size: 17 },
    };
    layout.margin = { l: 70, r: 30, t: layout.showlegend ? 110 : 85, b: 65 };
    const filename = `${subject.slice(0, 40)} ${title.slice(0, 40)}`.toLowerCase().match(/[\p{L}\p{N}]+/gu).join("-");
    Plotly.downloadImage({ data, layout }, { format: "png", width: layout.width, height: layout.height + 130, scale: 2, filename });
  }

  const ACTIONS = {
    in: (figure) => move(figure, 1 / 1.5),
    out: (figure) => move(figure, 1.5),
    reset: schedule,
    save,
    all(figure) {
      const plot = plotOf(figure);
      const whole = (axis) => (axis.range[0] > axis.range[1] ? "reversed" : true);
      Plotly.relayout(plot, { "xaxis.autorange": whole(plot.layout.xaxis), "yaxis.autorange": whole(plot.layout.yaxis) });
      sayOutside(figure, 0);
    },
  };
  const KEYS = {
    "+": ACTIONS.in, "=": ACTIONS.in, "-": ACTIONS.out, 0: schedule,
    ArrowLeft: (figure) => move(figure, 1, -0.2, 0),
    ArrowRight: (figure) => move(figure, 1, 0.2, 0),
    ArrowUp: (figure) => move(figure, 1, 0, 0.2),
    ArrowDown: (figure) => move(figure, 1, 0, -0.2),
  };

  const resized = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      if (target.clientWidth !== Number(target.dataset.width)) schedule(target.closest("figure"));
    }
  });
  document.addEventListener("themechange", () => descriptions.forEach((_, figure) => schedule(figure)));

  function connect(figure) {
    figure.querySelector(".tools").addEventListener("click", ({ target }) => ACTIONS[target.dataset.action]?.(figure));
    plotOf(figure).addEventListener("keydown", (event) => {
      if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      KEYS[event.key](figure);
    });
    resized.observe(plotOf(figure));
  }

  /**
   * Draws the named chart, if the page has it, and again when its width or the theme changes.
   * `describe(look)` gets the palette, `narrow` and `longestName`, and
   * gives {traces, x, y} and optionally
   * {layout, rems: the height, leastWidth, outside: how many points the first view leaves out, onClick}.
   */
  function draw(name, describe) {
    const figure = document.querySelector(`[data-chart="${name}"]`);
    if (!figure) return;
    if (!descriptions.has(figure)) connect(figure);
    descriptions.set(figure, describe);
    schedule(figure);
  }

  /** A dashed line across the plot, at a value of the axis "x" or "y". */
  function rule(axis, at, look) {
    const across = axis === "x" ? "y" : "x";
    return {
      type: "line", line: { color: look.muted, width: 1.2, dash: "5px,4px" },
      [`${axis}0`]: at, [`${axis}1`]: at, [`${across}ref`]: "paper", [`${across}0`]: 0, [`${across}1`]: 1,
    };
  }

  /** An axis with one named row per position, from the top. Names may repeat or look like numbers. */
  function rows(title, names, look) {
    return {
      title, tickvals: names.map((_, index) => index), range: [names.length - 0.4, -0.6],
      ticktext: labels(names, look.longestName), ticklabelstandoff: 6,
    };
  }

  /** A whole chart of bars, each {name, value, label, colour?}, at least as tall as `beside` rows. */
  function bars(items, x, yTitle, look, beside = 0) {
    const room = Math.max(items.length, look.narrow ? 0 : beside);
    const forLabels = 1 + Math.max(...items.map(({ label }) => label.length)) / (look.narrow ? 14 : 35);
    return {
      traces: [{
        type: "bar", orientation: "h", width: Math.min(0.68, (1.4 * items.length) / Math.max(room, 5)),
        x: items.map(({ value }) => value), y: items.map((_, place) => place),
        marker: { color: items.map(({ colour }) => colour ?? look.blue) },
        text: items.map(({ label }) => text(label)), textposition: "outside", constraintext: "none", cliponaxis: false,
        hovertext: items.map(({ name, label }) => `<b>${text(name, 60)}</b><br>${text(label)}`), hoverinfo: "text",
      }],
      x: { range: [0, forLabels * Math.max(...items.map(({ value }) => value)) || 1], ...x },
      y: { ...rows(yTitle, items.map(({ name }) => name), look), showgrid: false },
      rems: Math.max(11, 4 + 1.5 * room),
    };
  }

  /** Horizontal error bars from each point's low to its high. */
  function whiskers(points, colour, thickness = 2) {
    return {
      type: "data", symmetric: false, width: 0, color: colour, thickness,
      array: points.map((point) => point.high - point.value),
      arrayminus: points.map((point) => point.value - point.low),
    };
  }

  /** The line on which x equals y, as a trace. */
  function diagonal(name, end, look) {
    return { name, x: [0, end], y: [0, end], mode: "lines", line: { color: look.grey, dash: "dot", width: 1.5 }, hoverinfo: "skip", legendrank: 2000 };
  }

  return { draw, text, labels, rule, rows, bars, whiskers, diagonal };
})();
