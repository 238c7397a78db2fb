// Drawing lines, zones and calibration points. It only writes a command; Python does the counting.

const HINTS = {
  line: "Click the two ends of the line, where people's feet pass.",
  zone: "Click the corners on the ground in turn; click the first again to close the zone.",
  point: "Click four or more well-spread points on flat ground, and type where each lies in metres.",
};
const onWindows = navigator.platform.startsWith("Win");

// As one word for a POSIX shell or, on Windows, for PowerShell.
function quoted(word) {
  if (/^[A-Za-z0-9_./][\w./=-]*$/.test(word) || (!onWindows && /^\w[\w./=,-]*$/.test(word))) return word;
  return `'${onWindows ? word.replace(/['‘’‚‛]/g, "$&$&") : word.replaceAll("'", "'\\''")}'`;
}

function folder() {
  if (location.protocol !== "file:") return ".";
  const path = decodeURIComponent(location.pathname).replace(/\/[^/]*$/, "");
  return location.host ? `//${location.host}${path}` : path.replace(/^\/(?=[A-Za-z]:)/, "") || "/";
}

function enableDrawing(svg, [, , width, height]) {
  const marks = data.marks.map(({ name, kind, points }) => ({ name, kind, points }));
  const points = []; // { pixel, metres }
  const sketch = svg.appendChild(make("g", { class: "sketch" }));
  const unit = width / 42;
  let [tool, open, changed] = [null, [], false];

  const tools = [["line", "Draw a line"], ["zone", "Draw a zone"], ["point", "Pick calibration points"]].map(
    ([kind, text]) => [kind, make("button", { click: () => pick(tool === kind ? null : kind) }, text)],
  );
  find("#tools").append(...tools.map(([, button]) => button));

  function pick(kind) {
    if (tool === "zone" && open.length >= 6) addMark();
    [tool, open] = [kind, []];
    redraw();
  }

  function addMark() {
    let n = 1;
    while (marks.some((mark) => mark.name === `${tool} ${n}`)) n++;
    marks.push({ name: `${tool} ${n}`, kind: tool, points: open, fresh: true });
    [tool, open, changed] = [null, [], true];
  }

  svg.addEventListener("click", (event) => {
    if (!tool) return;
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const pixel = [Math.min(Math.max(x, 0), width), Math.min(Math.max(y, 0), height)].map(Math.round);
    const near = (k) => Math.hypot(x - open.at(k), y - open.at(k + 1)) < unit / 2;
    if (tool === "point") points.push({ pixel, metres: ["", ""] });
    else if (open.length >= 6 && (near(0) || near(-2))) addMark();
    else if (!near(-2) && open.push(...pixel) === 4 && tool === "line") addMark();
    redraw();
  });
  document.addEventListener("keydown", (event) => event.key === "Escape" && ((open = []), pick(null)));
  find("#copy").addEventListener("click", () => {
    getSelection().selectAllChildren(find("#command"));
    navigator.clipboard?.writeText(find("#command").textContent);
  });

  function writeCommand() {
    const placed = points.filter(({ metres }) => metres.every((value) => value !== ""));
    const calibrates = placed.length >= 4 && placed.length === points.length;
    const words = ["passerby", "report", quoted(folder())];
    if (changed && data.marks.length) words.push("--clear");
    for (const { name, kind, points } of changed ? marks : []) words.push(`--${kind}`, quoted(`${name}=${points}`));
    for (const { pixel, metres } of calibrates ? placed : []) words.push("--point", quoted(`${pixel},${metres}`));
    find("#command").textContent = words.join(" ");
    find("#command-box").hidden = !changed && !calibrates;
  }

  function entry(list, item, caption, inputs) {
    const remove = () => {
      list.splice(list.indexOf(item), 1);
      changed ||= list === marks;
      redraw();
    };
    const name = make("span", { class: "quiet" }, caption);
    return make("div", { class: "entry" }, name, inputs, make("button", { click: remove }, "Remove"));
  }

  function field(attributes, store) {
    const input = (event) => (store(event.target.value), writeCommand());
    return make("input", { ...attributes, "aria-label": attributes.placeholder, input });
  }

  function redraw() {
    for (const [kind, button] of tools) button.setAttribute("aria-pressed", kind === tool);
    svg.classList.toggle("drawing", tool !== null);
    find("#hint").textContent = HINTS[tool] ?? "Draw on the picture to get the command that counts there.";
    const dot = ([cx, cy]) => make("circle", { cx, cy, r: unit / 4 });
    const closed = ({ kind, points }) => (kind === "zone" ? [...points, ...points.slice(0, 2)] : points);
    sketch.replaceChildren(
      ...[...marks.filter((mark) => mark.fresh).map(closed), open].map((points) => make("polyline", { points })),
      ...open.flatMap((_, k) => (k % 2 ? [] : dot(open.slice(k)))),
      ...points.flatMap(({ pixel }, n) => [dot(pixel), label(n + 1, pixel[0], pixel[1] - unit, unit)]),
    );
    const nameField = (mark) =>
      field({ value: mark.name, placeholder: "name" }, (name) => ([mark.name, changed] = [name, true]));
    const metreFields = ({ metres }) =>
      ["x", "y"].map((axis, k) =>
        field({ type: "number", step: "any", value: metres[k], placeholder: `${axis} in metres` }, (value) => (metres[k] = value)),
      );
    find("#drawn").replaceChildren(
      ...(tool || changed ? marks : []).map((mark) => entry(marks, mark, mark.kind, nameField(mark))),
      ...points.map((point, n) => entry(points, point, `point ${n + 1}`, metreFields(point))),
    );
    writeCommand();
  }

  redraw();
}
