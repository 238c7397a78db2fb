// Fills in the page's sections, and hides those with nothing to say.

const video = find("video");
let piece = data.videos[0]; // [start, name] of the one that is loaded
const badge = () => (data.metres === "estimated" ? make("span", { class: "badge" }, "estimated") : "");

function section(selector, wanted, fill) {
  find(selector).hidden = !wanted;
  if (wanted) fill(find(selector));
}

function seek(seconds) {
  if (!piece) return;
  const wanted = data.videos.findLast(([start]) => start <= seconds) ?? data.videos[0];
  if (wanted !== piece) video.src = (piece = wanted)[1];
  video.currentTime = Math.max(seconds - piece[0], 0) + 1e-3;
  find("#watch").scrollIntoView({ block: "nearest" });
}

function choosePerson(person) {
  for (const path of document.querySelectorAll(".paths polyline")) {
    path.classList.toggle("chosen", path.dataset.id === String(person));
  }
  const row = data.people.find(([id]) => id === person);
  if (row) seek(row[1]);
}

function showHeader() {
  document.title = `${data.title} · passerby report`;
  find("#title").textContent = data.title;
  find("#clock").textContent = data.clock;
  find("#notes").append(...data.notes.map((note) => make("li", {}, note)));
  const tile = (caption, value, ...extra) =>
    make("div", { class: "tile" }, make("span", { class: "quiet" }, caption), make("b", {}, value), ...extra);
  const remark = (text) => make("span", { class: "quiet" }, text);
  find("#tiles").append(
    tile("People tracked", whole(data.everyone), remark("someone who returns counts again")),
    tile("Most at once", whole(largest(data.presence.most)), remark("hidden people included")),
    tile("Observed", elapsed(data.observed), remark(`${percent(data.observed / (data.duration || 1))} of ${elapsed(data.duration)}`)),
    data.medianSpeed == null
      ? tile("Median speed", "–", remark("needs metres and a frame rate"))
      : tile("Median speed", `${data.medianSpeed.toFixed(2)} m/s`, badge() || remark(`in ${data.metres} metres`)),
  );
}

function showCounts() {
  const { edges, marks, intervalsObserved } = data;
  const gaps = intervalsObserved.flatMap((seconds, n) => (seconds ? [] : [edges.slice(n, n + 2)]));
  for (const { name, directions, counts } of edges.length > 2 ? marks : []) {
    const holder = make("div", { class: "chart" });
    const legend = make("p", { class: "legend" }, make("i", { class: "first" }), directions[0], make("i", { class: "second" }), directions[1]);
    find("#count-charts").append(make("div", {}, make("h3", {}, name), legend, holder));
    const series = [["first", counts[0]], ["second", counts[1]]];
    chart(holder, { from: edges[0], to: edges.at(-1), series, gaps, sideBySide: true, choose: seek, height: 150, label: name });
  }
  const headings = marks.flatMap(({ name, directions }) => directions.map((way) => [`${name}: ${way}`, whole]));
  const rows = intervalsObserved.map((seconds, n) => [
    edges[n],
    seconds,
    ...marks.flatMap(({ counts }) => counts.map((values) => values[n])),
  ]);
  const span = (start) => `${moment(start)} – ${moment(start + edges[1] - edges[0])}`;
  const columns = [["Interval", span], ["Observed", elapsed], ...headings];
  find("#count-table").append(table(columns, rows, { choose: ([start]) => seek(start), page: 12 }));

  const both = ({ directions, counts }, k) => `${whole(sum(counts[k]))} ${directions[k]}`;
  const totals = marks.map((mark) => [mark.name, sum(mark.counts.map(sum)), `${both(mark, 0)}, ${both(mark, 1)}`]);
  if (data.observed) find("#totals").append(table([["Line or zone"], ["Crossings", whole], ["By direction"]], totals, { page: 6 }));
}

function showZones() {
  const columns = {
    name: ["Zone"],
    start: ["From", (text) => (data.start ? text.replace("T", " ") : moment(Number(text)))],
    visits: ["Visits", whole],
    mean_dwell_seconds: ["Mean dwell (s)", fixed(1)],
    mean_people: ["Mean people", fixed(2)],
    most_people: ["Most", whole],
    area_m2: [estimate("Area (m²)"), fixed(1)],
    people_per_m2: [estimate("People per m²"), fixed(3)],
    mean_speed_m_s: [estimate("Speed (m/s)"), fixed(2)],
  };
  const rows = data.zones.map((zone) => Object.keys(columns).map((key) => zone[key]));
  find("#zone-table").append(table(Object.values(columns), rows));
}

function showAbove(holder) {
  showMap(holder, data.above, { arrows: false, choose: choosePerson }).append(scaleBar(data.above.box));
  holder.querySelector(".layers").before(badge());
  find("#fit").append(...data.fit.map((sentence) => make("p", {}, sentence)));
  const columns = [["Point"], ["Pixel"], ["Ground (m)"], ["Off by (px)", fixed(1)], ["Off by (m)", fixed(2)]];
  const rows = data.points.map(([u, v, x, y, ...off], n) => [n + 1, `${u}, ${v}`, `${x}, ${y}`, ...off]);
  if (rows.length) find("#points").append(table(columns, rows));
}

function showPeople() {
  const columns = [["Person"], ["First seen", moment], ["Last seen", moment], ["Seconds", fixed(1)], ["Detected", percent]];
  if (data.metres) columns.push([estimate("Distance (m)"), fixed(1)], [estimate("Speed (m/s)"), fixed(2)]);
  const rows = data.people.map(([id, start, end, ...rest]) => [id, start, end, end - start, ...rest]);
  find("#people-table").append(table(columns, rows, { choose: ([id]) => choosePerson(id) }));
  const paths = (data.scene ?? data.above)?.paths.length;
  find("#people-note").textContent = [
    piece ? "Click a row to see that person in the video." : "",
    rows.length < data.everyone ? `These are the ${whole(rows.length)} longest tracks.` : "",
    paths < data.everyone ? `The maps show the paths of ${whole(paths)} people, spread over the recording.` : "",
  ].join(" ");
}

function showSpeeds(holder) {
  holder.querySelector("h2").append(badge());
  const ticks = () => [0, 0.5, 1, 1.5, 2, 2.5, 3].map((speed) => [speed, speed < 3 ? String(speed) : "3+"]);
  const series = [["first", data.speeds]];
  chart(holder.querySelector(".chart"), { from: 0, to: 3.1, series, ticks, sideBySide: true, height: 260, label: "Speeds" });
}

function showLinks() {
  const columns = [["Person"], ["Lost at", moment], ["For (s)", fixed(1)], ["Confidence", percent], ["Edit, if wrong"]];
  const rows = data.links.map(([id, , frame, lost, back, confidence]) => [id, lost, back - lost, confidence, `split ${id} ${frame}`]);
  find("#link-table").append(table(columns, rows, { choose: ([, lost]) => seek(lost - 1), page: 6 }));
}

showHeader();
const moveCursor = chart(find("#presence"), {
  from: 0,
  to: data.duration,
  series: [["faint", data.presence.most], ["first", data.presence.mean]],
  gaps: data.gaps,
  choose: seek,
  height: 240,
  label: "People in view over time",
});
section("#watch", piece, () => {
  video.addEventListener("error", () => (find("#no-video").hidden = false));
  video.addEventListener("timeupdate", () => {
    moveCursor(piece[0] + video.currentTime);
    find("#now").textContent = moment(piece[0] + video.currentTime);
  });
  video.addEventListener("ended", () => {
    const next = data.videos[data.videos.indexOf(piece) + 1];
    if (next) Object.assign(video, { src: (piece = next)[1] }).play();
  });
  video.src = piece[1];
  video.style.aspectRatio = `${data.scene.box[2]} / ${data.scene.box[3]}`;
  find("#screen").append(make("svg", { viewBox: data.scene.box.join(" ") }, marksOf(data.scene, false)));
});
section("#counts", data.marks.length, showCounts);
section("#zones", data.zones.length, showZones);
section("#scene", data.scene, (holder) =>
  enableDrawing(showMap(holder, data.scene, { arrows: true, choose: choosePerson }), data.scene.box),
);
section("#above", data.above, showAbove);
section("#people", data.people.length, showPeople);
section("#speeds", data.medianSpeed != null, showSpeeds);
section("#links", data.links.length, showLinks);
section("#gaps", data.gaps.length, () => {
  const rows = data.gaps.map(([start, end, reason]) => [start, end, end - start, reason]);
  const columns = [["From", moment], ["To", moment], ["Seconds", fixed(1)], ["Because it is"]];
  find("#gap-table").append(table(columns, rows, { choose: ([start]) => seek(start - 1) }));
});
section("#edits", data.edits.length, () => find("#edits ol").append(...data.edits.map((edit) => make("li", {}, edit))));
