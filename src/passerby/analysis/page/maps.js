// Paths, heat and marks over the scene or over the ground.

const hueOf = (person) => 360 * ((0.47 + (person % 100003) * 0.381966) % 1); // as in the video

function label(text, x, y, unit) {
  return make("text", { x, y: y + 0.35 * unit, "font-size": unit }, text);
}

// The lines and zones of a view; with `arrows`, each direction and its total too.
function marksOf(view, arrows) {
  const unit = view.box[2] / 42;
  const group = make("g", { class: "marks" });
  data.marks.forEach((mark, n) => {
    const points = view.marks[n];
    if (points.length < 4) return;
    const highest = points.findIndex((y, k) => k % 2 && points.every((other, j) => j % 2 === 0 || y <= other));
    const y = Math.max(points[highest] - unit, view.box[1] + unit);
    group.append(make("polyline", { points }), label(mark.name.slice(0, 30), points[highest - 1], y, unit));
    if (!arrows) return;
    [1, -1].forEach((sign, k) => {
      const [x, y, dx, dy] = mark.arrow.map((value, j) => (j < 2 ? value : sign * value * unit));
      const at = (along, across) => [x + along * dx + across * dy, y + along * dy - across * dx];
      group.append(make("polyline", { points: [at(0, 0), at(1.4, 0), at(0.9, 0.35), at(1.4, 0), at(0.9, -0.35)] }));
      const total = whole(sum(mark.counts[k]));
      group.append(label(total, ...at(2 + (0.33 * total.length * Math.abs(dx)) / unit, 0), unit));
    });
  });
  return group;
}

function scaleBar([x, y, width, height]) {
  const [metres, unit] = [roundStep(width / 8), width / 42];
  const [x1, level] = [x + unit, y + height - unit];
  const bar = make("line", { x1, x2: x1 + metres, y1: level, y2: level });
  return make("g", { class: "scale" }, bar, label(`${metres} m`, x1 + metres / 2, level - unit, unit));
}

function showMap(section, view, { arrows, choose }) {
  const [x, y, width, height] = view.box;
  const image = (href, opacity) => make("image", { href, x, y, width, height, opacity, preserveAspectRatio: "none" });
  const path = ([person, points]) =>
    make(
      "polyline",
      { points, stroke: `hsl(${hueOf(person)} 95% 68%)`, "data-id": person, click: () => choose(person) },
      make("title", {}, `Person ${person}`),
    );
  const layers = { Paths: make("g", { class: "paths" }, view.paths.map(path)), "Heat map": image(view.heat) };
  const svg = make("svg", { viewBox: view.box.join(" ") }, view.picture && image(view.picture, 0.8));
  svg.append(layers["Heat map"], layers.Paths, marksOf(view, arrows));
  section.querySelector(".stage").append(svg);
  for (const [name, layer] of Object.entries(layers)) {
    const button = make("button", { click: () => turn(layer.style.display === "none") }, name);
    const turn = (on) => {
      layer.style.display = on ? "" : "none";
      button.setAttribute("aria-pressed", on);
    };
    turn((name === "Paths") === arrows);
    section.querySelector(".layers").append(button);
  }
  return svg;
}
