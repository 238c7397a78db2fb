// Bar charts, drawn at the size they are shown at so that their text stays legible.

function roundStep(least, steps = [1, 2, 5, 10], scale = 10 ** Math.floor(Math.log10(least))) {
  return scale * (steps.find((step) => step * scale >= least) ?? Math.ceil(least / scale / steps.at(-1)) * steps.at(-1));
}

// Ticks at round clock times.
function timeTicks(from, to, count) {
  const step = roundStep((to - from) / count, [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400], 1);
  const origin = data.start ? Date.parse(`${data.start}Z`) / 1000 : 0;
  const ticks = [];
  for (let at = Math.ceil((origin + from) / step) * step - origin; at <= to; at += step) {
    ticks.push([at, data.start && step >= 60 ? moment(at).slice(0, -3) : moment(at)]);
  }
  return ticks;
}

// `series` are [class, values] over equal steps between `from` and `to`: side by side, or else on top of
// each other. Returns a function that moves a cursor.
function chart(holder, { from, to, series, label, sideBySide = false, gaps = [], ticks = timeTicks, choose, height = 190 }) {
  const most = Math.max(largest(series.map(([, values]) => largest(values))), 1);
  const step = Math.max(roundStep(most / 4), 1);
  const ceiling = Math.ceil(most / step) * step;
  const [left, right, top, bottom] = [14 + 8 * whole(ceiling).length, 28, 8, height - 22];
  const cursor = make("line", { class: "cursor", y1: top, y2: bottom, visibility: "hidden" });
  const x = (at) => left + ((at - from) / (to - from || 1)) * (holder.clientWidth - left - right);
  const y = (value) => bottom - (value / ceiling) * (bottom - top);

  function draw() {
    const [width, span] = [holder.clientWidth, x(to) - x(from)];
    if (span <= 0) return;
    const click = (event) => choose(from + ((event.clientX - holder.getBoundingClientRect().left - left) / span) * (to - from));
    const svg = make("svg", { width, height, role: "img", "aria-label": label, click: choose && click });
    for (const [start, end] of gaps) {
      svg.append(make("rect", { class: "gap", x: x(start), y: top, width: Math.max(x(end) - x(start), 1), height: bottom - top }));
    }
    for (let value = 0; value <= ceiling; value += step) {
      svg.append(make("line", { x1: left, x2: x(to), y1: y(value), y2: y(value) }));
      svg.append(make("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, whole(value)));
    }
    series.forEach(([kind, values], k) => {
      const slot = span / values.length;
      if (sideBySide && series.length > 1 && slot < 10) {
        // Bars this thin would blend into one colour.
        const d = values.map((value, n) => (value == null ? "" : `${values[n - 1] == null ? "M" : "L"}${left + n * slot} ${y(value)}h${slot}`));
        svg.append(make("path", { class: `${kind} steps`, d: d.join("") }));
        return;
      }
      const bar = sideBySide ? Math.min((0.78 * slot) / series.length, 48) : slot;
      const inset = sideBySide ? (slot - bar * series.length) / 2 + k * bar : 0;
      const d = values.map((value, n) => (value ? `M${left + n * slot + inset} ${bottom}V${y(value)}h${bar}V${bottom}z` : ""));
      svg.append(make("path", { class: kind, d: d.join("") }));
    });
    for (const [at, text] of ticks(from, to, span / 85)) {
      svg.append(make("text", { x: x(at), y: height - 5, "text-anchor": "middle" }, text));
    }
    svg.append(cursor);
    holder.replaceChildren(svg);
  }

  holder.style.height = `${height}px`;
  new ResizeObserver(draw).observe(holder);
  return (at) => {
    for (const name of ["x1", "x2"]) cursor.setAttribute(name, x(at));
    cursor.removeAttribute("visibility");
  };
}
