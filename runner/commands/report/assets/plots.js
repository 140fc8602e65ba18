// Plots of an age against its limit. Widths are in percent, so they fit any screen or paper.

// A value for each slot: "-" means none, and an empty one repeats the value before.
function series(text) {
  let value = null;
  return text.split(",").map((word) => (value = word === "" ? value : word === "-" ? null : Number(word)));
}

function shape(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

// Round ages from zero to just over the highest, in the unit that suits it.
function ageScale(highest) {
  const [size, unit] = highest >= 3 * DAY ? [DAY, "d"] : highest >= 2 * HOUR ? [HOUR, "h"] : [MINUTE, "m"];
  const rough = Math.max(highest / size / 4, 1);
  const steps = size === HOUR ? [1, 2, 3, 6, 12, 24] : [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(rough)));
  const step = steps.find((n) => n >= rough);
  const length = Math.max(Math.ceil(highest / size / step), 1) + 1;
  return Array.from({ length }, (_, n) => ({ seconds: n * step * size, label: `${n * step}${unit}` }));
}

function slotLabel(slot) {
  const { start, slotSeconds, slots } = document.body.dataset;
  const time = slotSeconds * slots <= 3 * DAY ? { hour: "2-digit", minute: "2-digit" } : {};
  const at = new Date(Date.parse(start) + slot * slotSeconds * 1000);
  return at.toLocaleString("en-GB", { day: "numeric", month: "short", timeZone: "UTC", ...time });
}

function draw(figure) {
  const slots = Number(document.body.dataset.slots);
  const [ages, limits] = [figure.dataset.ages, figure.dataset.limits].map((history, n) => {
    const values = series(history);
    return [...Array.from({ length: slots }, (_, slot) => values[slot] ?? null), series(figure.dataset.now)[n]];
  });
  const scale = ageScale(Math.max(...ages, ...limits)), height = 130;
  const y = (seconds) => height * (1 - seconds / scale.at(-1).seconds);
  const x = (slot) => Math.min(slot + 1, slots);  // an age is greatest as its slot ends; the last is the present

  const path = (kind, values, piece) => shape("path", {
    class: kind,
    d: values.map((value, slot) => (value === null ? "" : piece(slot, y(value), values[slot - 1] == null))).join(""),
  });
  const svg = shape("svg", { height, role: "img", "aria-label": "Age against the limit, over time" });
  for (const { seconds, label } of scale) {
    svg.append(
      shape("line", { x2: "100%", y1: y(seconds), y2: y(seconds) }),
      shape("text", { x: -8, y: y(seconds) + 4, "text-anchor": "end" }, label),
    );
  }
  for (const [share, anchor] of [[0, "start"], [0.5, "middle"], [1, "end"]]) {
    const label = share === 1 ? "Now" : slotLabel(share * slots);
    svg.append(shape("text", { x: `${share * 100}%`, y: height + 18, "text-anchor": anchor, class: anchor }, label));
  }
  const over = ages.map((age, slot) => (limits[slot] !== null && age > limits[slot] ? age : null));
  const lines = shape("svg", { viewBox: `0 0 ${slots} ${height}`, preserveAspectRatio: "none" });
  lines.append(
    path("limit", limits, (slot, at, isFirst) => `${isFirst ? "M" : "L"}${slot} ${at}H${x(slot)}`),
    path("ages", ages, (slot, at, isFirst) => `${isFirst ? "M" : "L"}${x(slot)} ${at}h0`),
    path("over", over, (slot, at) => `M${x(slot)} ${at}h0`),
  );
  svg.append(lines);
  figure.firstChild.append(limits.some((limit) => limit !== null) ? ", against its limit (dashed)" : "");
  figure.append(svg);
}

const drawPlots = () => all(":is(.cause, [open]) .plot:not(:has(svg))").forEach(draw);
document.addEventListener("toggle", drawPlots, true);
drawPlots();
