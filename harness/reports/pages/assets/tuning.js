// The charts of a search for parameters.
"use strict";
{
  const { word, higher_is_better, default_score, best_number, attempts, parameters } = DATA;
  const title = word[0].toUpperCase() + word.slice(1);

  // A few hopeless trials would flatten the differences among the good ones.
  function scoreView(shown) {
    const scores = shown.map(({ score }) => score).sort((a, b) => (higher_is_better ? b - a : a - b));
    const reach = 10 * Math.abs(scores[Math.floor(0.75 * scores.length)] - scores[0]);
    const near = scores.filter((score) => !reach || Math.abs(score - scores[0]) <= reach);
    if (near.length === scores.length) return { y: { title } };
    const ends = [near[0], near.at(-1), default_score ?? near[0]];
    const [low, high] = [Math.min(...ends), Math.max(...ends)];
    const room = 0.08 * (high - low);
    return { y: { title, range: [low - room, high + room] }, outside: scores.length - near.length };
  }

  function trials(shown, x, look) {
    const isBest = ({ number }) => number === best_number;
    return [
      ["Complete", shown.filter((one) => one.state === "complete" && !isBest(one)), { color: look.blue, size: 9 }],
      ["Stopped", shown.filter((one) => one.state === "stopped"), { color: look.grey, size: 8, symbol: "circle-open", line: { width: 1.5 } }],
      ["Best", shown.filter(isBest), { color: look.orange, size: 17, symbol: "star" }],
    ].filter(([, members]) => members.length).map(([name, members, marker]) => ({
      name, marker, mode: "markers", x: members.map(x), y: members.map(({ score }) => score), hoverinfo: "text",
      text: members.map(({ number, score, params }) =>
        [`<b>Trial ${number}: ${score}</b>`, ...Object.entries(params).map(([key, value]) => Charts.text(`${key} = ${value ?? "None"}`, 50))].join("<br>")),
    }));
  }

  Charts.draw("history", (look) => {
    const numbers = attempts.map(({ number }) => number);
    const line = (name, x, y, style) => ({ name, x, y, mode: "lines", line: style, hoverinfo: "skip" });
    return {
      traces: [
        ...(default_score === null ? [] : [line("Defaults", [0, numbers.at(-1) + 0.5], [default_score, default_score], { color: look.muted, dash: "dot", width: 1.5 })]),
        line("Best so far", numbers, attempts.map((one) => one.best_so_far), { color: look.red, shape: "hv", width: 2 }),
        ...trials(attempts, ({ number }) => number, look),
      ],
      x: { title: "Trial", ...(numbers.at(-1) <= 10 && { dtick: 1 }) },
      ...scoreView(attempts),
    };
  });

  Charts.draw("importance", (look) => {
    const known = parameters.filter(({ importance }) => importance !== null);
    const bars = known.map(({ name, importance }) => ({ name, value: importance, label: `${Math.round(100 * importance)}%` }));
    return Charts.bars(bars, { title: "Share of importance", tickformat: ".0%" }, "Parameter", look, 12);
  });

  parameters.forEach(({ name, scale }, index) => {
    const shown = attempts.filter(({ params }) => Object.hasOwn(params, name));
    const label = ({ params }) => String(params[name] ?? "None");
    const choices = [...new Set(shown.map(label))].sort(new Intl.Collator("en", { numeric: true }).compare);
    const axis = {
      linear: { title: Charts.text(name, 40) },
      log: { title: `${Charts.text(name, 40)} (log scale)`, type: "log" },
      category: {
        title: Charts.text(name, 40), range: [-0.5, choices.length - 0.5],
        tickvals: choices.map((_, place) => place), ticktext: choices.map((choice) => Charts.text(choice, 20)),
      },
    }[scale];
    const x = (attempt) => (scale === "category" ? choices.indexOf(label(attempt)) : attempt.params[name]);
    Charts.draw(`parameter-${index}`, (look) => ({ traces: trials(shown, x, look), x: axis, rems: 18, ...scoreView(shown) }));
  });
}
