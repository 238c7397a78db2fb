// Elements, numbers, times and tables. Text is only ever added as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const find = (selector) => document.querySelector(selector);
const SVG_TAGS = ["svg", "g", "polyline", "path", "line", "rect", "circle", "text", "image", "title"];

function make(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child != null) element.append(child);
  return element;
}

const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const whole = (value) => Math.round(value).toLocaleString("en");
const fixed = (digits) => (value) => value.toFixed(digits);
const percent = (share) => `${Math.floor(100 * share + 1e-3)}%`;
const estimate = (heading) => (data.metres === "estimated" ? `${heading}, est.` : heading);

function elapsed(seconds, hours = seconds >= 3600) {
  const total = Math.floor(seconds + 1e-3);
  const parts = [Math.floor(total / 3600), Math.floor(total / 60) % 60, total % 60].slice(hours ? 0 : 1);
  return parts.map((part, n) => String(part).padStart(n ? 2 : 1, "0")).join(":");
}

function moment(seconds) {
  if (!data.start) return elapsed(seconds, Math.max(seconds, data.duration) >= 3600);
  // Read as UTC, so that the viewer's time zone changes nothing.
  const text = new Date(Date.parse(`${data.start}Z`) + Math.round(1000 * seconds)).toISOString();
  return data.dated && data.duration > 86400 ? `${text.slice(5, 10)} ${text.slice(11, 19)}` : text.slice(11, 19);
}

// A sortable table that shows one page of its rows. A column is [heading, how to write a value].
function table(columns, rows, { choose = null, page = 10 } = {}) {
  let first = 0;
  const body = make("tbody");
  const place = make("span", { class: "quiet" });
  const back = make("button", { click: () => show(first - page) }, "Previous");
  const on = make("button", { click: () => show(first + page) }, "Next");
  const heads = columns.map(([heading], n) => make("th", {}, make("button", { click: () => sort(n) }, heading)));

  function sort(n) {
    const sign = heads[n].getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[n].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    rows.sort((a, b) => (a[n] == null) - (b[n] == null) || sign * ((a[n] > b[n]) - (a[n] < b[n])));
    show(0);
  }

  function line(row) {
    const cells = columns.map(([, write = String], n) => make("td", {}, row[n] == null ? "–" : write(row[n])));
    const keydown = (event) => event.key === "Enter" && choose(row);
    return make("tr", choose ? { tabindex: 0, click: () => choose(row), keydown } : {}, cells);
  }

  function show(start) {
    first = start;
    body.replaceChildren(...rows.slice(first, first + page).map(line));
    place.textContent = `${whole(first + 1)}–${whole(first + body.children.length)} of ${whole(rows.length)}`;
    back.disabled = first === 0;
    on.disabled = first + page >= rows.length;
  }

  show(0);
  return make(
    "div",
    {},
    make("div", { class: "scroll" }, make("table", {}, make("thead", {}, make("tr", {}, heads)), body)),
    rows.length > page ? make("div", { class: "buttons pager" }, place, back, on) : null,
  );
}
