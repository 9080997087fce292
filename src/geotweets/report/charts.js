const { hours, cells, land } = JSON.parse(document.getElementById("data").textContent);

const HOUR = 3600e3;
const DAY = 24 * HOUR;
const BLUES = [[0, "#eaf3fb"], [1, "#3f8fd2"]];
// Salzburg has most of the tweets, so its gaps get the stronger colours.
const USUAL_MARKS = [
  { name: "failed or held", color: "#d7263d", problems: ["failed", "held"] },
  { name: "missing", color: "#111111", problems: ["missing"] },
  { name: "without Salzburg", color: "#7b2d9b", problems: ["no sbg"] },
  { name: "without CGA", color: "#dcc0ea", problems: ["no cga"] },
];
// These get a switch only if the archive has them.
const RARE_MARKS = [
  { name: "Salzburg thin", color: "#f08c00", problems: ["thin sbg"] },
  { name: "CGA thin", color: "#ffe08a", problems: ["thin cga"] },
  { name: "Salzburg repeated", color: "#0b7a53", problems: ["repeated sbg"] },
  { name: "CGA repeated", color: "#9fe0b8", problems: ["repeated cga"] },
  { name: "delivered but not loaded", color: "#ff6b3d", problems: ["pending"] },
  { name: "gone from final_db", color: "#7a4b2a", problems: ["dropped", "detached", "emptied", "partly restored"] },
  { name: "retired", color: "#9aa5b1", problems: ["retired"] },
  { name: "damaged file", color: "#ff7fa8", problems: ["accepted", "damaged sbg", "damaged cga"] },
];
// For every other problem that the server names.
const SPARE_COLORS = ["#b5bd00", "#00565e", "#c2185b"];

function marksFor(problems) {
  const found = new Set(problems.filter(Boolean));
  const known = [...USUAL_MARKS, ...RARE_MARKS].flatMap((mark) => mark.problems);
  const others = [...found].filter((problem) => !known.includes(problem));
  return [
    ...USUAL_MARKS,
    ...RARE_MARKS.filter((mark) => mark.problems.some((problem) => found.has(problem))),
    ...others.map((name, n) => ({ name, color: SPARE_COLORS[n % SPARE_COLORS.length], problems: [name] })),
  ];
}

const MARKS = marksFor(hours?.problem ?? []);

// On a phone, legends and scales would leave the charts no room beside them.
const IS_NARROW = innerWidth < 640;
const MARGIN = IS_NARROW ? { l: 48, r: 4, t: 8, b: 28 } : { l: 80, r: 10, t: 8, b: 28 };

const stamp = (time) => new Date(time).toISOString().slice(0, 16).replace("T", " ");
const dayOf = (time) => Math.floor(time / DAY) * DAY;
const highest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 1);
const steps = (first, last, step) =>
  Array.from({ length: (last - first) / step + 1 }, (_, n) => first + n * step);
const spansDays = () => (hours.time.at(-1) - hours.time[0]) / DAY;

function groups(times, keyOf) {
  const rows = new Map();
  times.forEach((time, row) => {
    const key = keyOf(time);
    if (!rows.has(key)) rows.set(key, []);
    rows.get(key).push(row);
  });
  return rows;
}

function draw(element, traces, layout) {
  const shared = { margin: MARGIN, font: { family: "system-ui, sans-serif", size: IS_NARROW ? 10 : 12 } };
  Plotly.newPlot(element, traces, { ...shared, ...layout }, { displayModeBar: false, responsive: true });
}

// Up to two months are one strip with a row a day. Longer times get strips with a column a day: one for up to a
// year, and else one for each calendar year. A phone has room for a quarter.
function drawCalendar() {
  const isShort = spansDays() <= 62;
  const months = IS_NARROW ? 3 : 12;
  const isOneStrip = isShort || spansDays() <= months * 31;
  const monthOf = (time) => new Date(time).getUTCFullYear() * 12 + new Date(time).getUTCMonth();
  const startOf = (month) => Date.UTC(Math.floor(month / 12), month % 12);
  const stripOf = (time) => (isOneStrip ? 0 : monthOf(time) - (monthOf(time) % months));
  const strips = [...groups(hours.time, stripOf)].map(([month, rows]) => {
    const days = isOneStrip
      ? steps(dayOf(hours.time[0]), dayOf(hours.time.at(-1)), DAY)
      : steps(startOf(month), startOf(month + months) - DAY, DAY);
    const strip = document.getElementById("calendar").appendChild(document.createElement("div"));
    drawStrip(strip, rows, days, isShort);
    return strip;
  });
  MARKS.forEach((mark, number) => addSwitch(mark, (visible) => {
    for (const strip of strips) Plotly.restyle(strip, { visible }, number + 1);
  }));
}

function drawStrip(strip, rows, days, isShort) {
  function grid(valueOf) {
    const [height, width] = isShort ? [days.length, 24] : [24, days.length];
    const values = Array.from({ length: height }, () => Array(width).fill(null));
    for (const row of rows) {
      const since = hours.time[row] - days[0];
      const [day, hour] = [Math.floor(since / DAY), (since % DAY) / HOUR];
      values[isShort ? day : hour][isShort ? hour : day] = valueOf(row);
    }
    return values;
  }
  const [dates, clock] = [days.map((day) => stamp(day).slice(0, 10)), steps(0, 23, 1)];
  const [gap, rowHeight] = days.length > 31 || IS_NARROW ? [1, 14] : [2, 20];
  const heatmap = isShort
    ? { type: "heatmap", x: clock, y: dates, xgap: gap, ygap: gap, hoverongaps: false }
    : { type: "heatmap", x: dates, y: clock, hoverongaps: false };
  const label = (row) =>
    `${stamp(hours.time[row])}<br>${(hours.tweets[row] ?? 0).toLocaleString("en")} tweets` +
    (hours.problem[row] ? `<br>${hours.problem[row]}` : "");

  const volume = {
    ...heatmap,
    z: grid((row) => hours.tweets[row] ?? 0),
    zmin: 0,
    // Each strip has its own scale, or the thin early ones would look empty.
    zmax: highest(rows.map((row) => hours.tweets[row])),
    colorscale: BLUES,
    colorbar: { thickness: 10, outlinewidth: 0, ypad: 0, nticks: 3 },
    showscale: !IS_NARROW,
    text: grid(label),
    hoverinfo: "text",
  };
  const marks = MARKS.map(({ name, color, problems }) => ({
    ...heatmap,
    name,
    z: grid((row) => (problems.includes(hours.problem[row]) ? 1 : null)),
    colorscale: [[0, color], [1, color]],
    showscale: false,
    hoverinfo: "skip",
  }));
  const years = [...new Set(dates.map((date) => date.slice(0, 4)))];
  const plain = { showgrid: false, zeroline: false, ticks: "" };
  const hourAxis = { ...plain, dtick: isShort && !IS_NARROW ? 2 : 6, ticksuffix: ":00" };
  draw(strip, [volume, ...marks], {
    // Fixed, so that the strips line up.
    margin: { ...MARGIN, ...(IS_NARROW ? { l: isShort ? 68 : 56 } : { r: 90 }), autoexpand: false },
    height: isShort ? 64 + rowHeight * days.length : 136,
    xaxis: isShort ? hourAxis : { ...plain, dtick: "M1", ticklabelmode: "period", tickformat: "%b" },
    yaxis: {
      ...(isShort ? { ...plain, type: "category" } : { ...hourAxis, title: { text: years.join("–") } }),
      autorange: "reversed",
    },
  });
}

function addSwitch({ name, color, problems }, onChange) {
  const count = hours.problem.filter((problem) => problems.includes(problem)).length;
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: true });
  box.addEventListener("change", () => onChange(box.checked));
  const label = document.getElementById("marks").appendChild(document.createElement("label"));
  label.style.borderColor = label.style.accentColor = color;
  label.append(box, `${count.toLocaleString("en")} ${name}`);
}

// Beyond two months, hours are too many to tell apart, so a point is a day's average.
function drawFeeds() {
  const isHourly = spansDays() <= 62;
  const isLogged = (row) => hours.sbg[row] !== null || hours.problem[row] !== null;
  const points = [...groups(hours.time, isHourly ? (time) => time : dayOf)].filter(([, rows]) => rows.some(isLogged));
  const line = (name, counts, color) => ({
    name,
    x: points.map(([time]) => stamp(time)),
    y: points.map(([, rows]) => rows.reduce((sum, row) => sum + counts[row], 0) / rows.length),
    mode: points.length > 48 ? "lines" : "lines+markers",
    line: { color, width: 1.5 },
  });
  draw(
    "feeds",
    [line("Salzburg", hours.sbg, "#2166ac"), line("CGA", hours.cga, "#e8710a"), line("Overlap", hours.overlap, "#1b9e77")],
    {
      height: 200,
      hovermode: "x unified",
      legend: IS_NARROW ? { orientation: "h", y: 1, yanchor: "bottom" } : {},
      xaxis: { automargin: true },
      yaxis: { rangemode: "tozero", hoverformat: ",.0f", title: { text: isHourly ? "" : "daily average" } },
    },
  );
}

// Plotly's own maps would fetch their coastlines, so these are a shape on plain axes.
function coastlines() {
  return {
    type: "path",
    path: land.flat().map((ring) => `M${ring.join("L")}Z`).join(""),
    layer: "below",
    fillcolor: "#1b2c42",
    line: { color: "#4a6484", width: 0.6 },
  };
}

function drawMap() {
  const density = cells.tweets.map(Math.log10);
  const powers = steps(0, Math.ceil(highest(density)), 1);
  const busiestLast = (values) => [...values].reverse();
  const dots = {
    x: busiestLast(cells.longitude),
    y: busiestLast(cells.latitude),
    text: busiestLast(cells.tweets.map((tweets, cell) => `${cells.place[cell]}<br>${tweets.toLocaleString("en")} tweets`)),
    hoverinfo: "text",
    mode: "markers",
    marker: {
      size: busiestLast(density.map((value) => (3 + 9 * (value / powers.at(-1)) ** 2) * (IS_NARROW ? 0.55 : 1))),
      color: busiestLast(density),
      colorscale: [[0, "#2f5f9e"], [0.6, "#4fd1c5"], [1, "#fff3a3"]],
      cmin: 0,
      cmax: powers.at(-1),
      opacity: 1,
      line: { width: 0 },
      colorbar: {
        thickness: 10,
        outlinewidth: 0,
        tickvals: powers,
        ticktext: powers.map((n) => (10 ** n).toLocaleString("en")),
        ...(IS_NARROW ? { orientation: "h", y: 0, yanchor: "top", len: 0.9 } : {}),
      },
    },
  };
  const degrees = { visible: !IS_NARROW, dtick: 30, ticksuffix: "°", showgrid: false, zeroline: false, constrain: "domain" };
  const [south, north] = [-Math.max(56, highest(cells.latitude.map((y) => -y))), Math.max(84, highest(cells.latitude))];
  draw("map", [dots], {
    ...(IS_NARROW ? { height: 200, margin: { l: 0, r: 0, t: 0, b: 0 } } : { height: 370 }),
    plot_bgcolor: "#0b1524",
    shapes: [coastlines()],
    xaxis: { ...degrees, range: [-180, 180] },
    yaxis: { ...degrees, range: [south, north], scaleanchor: "x" },
    annotations: landmarks().map((cell) => ({
      x: cells.longitude[cell],
      y: cells.latitude[cell],
      text: cells.place[cell].split(",")[0],
      yshift: IS_NARROW ? 8 : 11,
      showarrow: false,
      font: { size: 10, color: "#c3d2e3" },
    })),
  });
}

// The busiest named cells whose labels do not collide.
function landmarks() {
  const chosen = [];
  const [wide, high] = IS_NARROW ? [75, 24] : [28, 9]; // The degrees that a label takes.
  const apart = (a, b) =>
    Math.abs(cells.longitude[a] - cells.longitude[b]) > wide || Math.abs(cells.latitude[a] - cells.latitude[b]) > high;
  cells.place.forEach((place, cell) => {
    if (place && chosen.length < 30 && chosen.every((other) => apart(cell, other))) chosen.push(cell);
  });
  return chosen;
}

if (hours) drawCalendar();
if (hours) drawFeeds();
if (cells) drawMap();
