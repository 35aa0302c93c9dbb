// A chart of the history: lines, or stacked areas. Times of overload are shaded.

import { clock, element, shape, update } from "./text.js";

const MARGIN = { left: 48, right: 4, top: 8, bottom: 20 };
const SHORTEST_SPAN = 60;
const TICK_STEPS = [15, 30, 60, 120, 300, 600, 900, 1800];

/** A round number of at least `value`, whose half is round too. */
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= value);
}

/**
 * A series has a `name`, a `color` (a CSS variable) and a `value` for each point. The axis reaches `least` at least.
 * Returns the function that takes the points.
 */
export function chart(id, { series, stacked, format, least, quiet }) {
  let points = [];
  let pointer = null;
  const card = document.getElementById(id);
  const svg = shape("svg", { class: "chart", role: "img", "aria-label": card.firstChild.textContent });
  const legend = element("div", { class: "legend" });
  card.append(svg, legend);
  svg.onpointermove = svg.onpointerleave = (event) => {
    pointer = event.type === "pointermove" ? event.clientX - svg.getBoundingClientRect().left : null;
    draw();
  };
  new ResizeObserver(draw).observe(svg);

  /** The height of a series' upper edge. */
  function level(point, index) {
    if (!stacked) return series[index].value(point);
    return series.slice(0, index + 1).reduce((sum, one) => sum + one.value(point), 0);
  }

  function measure() {
    const { width, height } = svg.getBoundingClientRect();
    const end = points.at(-1)?.time ?? Date.now() / 1000;
    const start = Math.min(end - SHORTEST_SPAN, points[0]?.time ?? end);
    const peak = Math.max(0, ...points.flatMap((point) => series.map((_, index) => level(point, index))));
    const top = ceiling(Math.max(least, peak));
    const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
    const x = (time) => MARGIN.left + (Math.max(0, time - start) / (end - start)) * (right - MARGIN.left);
    const y = (value) => bottom - (value / top) * (bottom - MARGIN.top);
    return { start, end, peak, top, right, bottom, x, y };
  }

  function axes({ start, end, top, right, bottom, x, y }) {
    const marks = [0, top / 2, top].flatMap((value) => [
      shape("line", { class: "rule", x1: MARGIN.left, x2: right, y1: y(value), y2: y(value) }),
      shape("text", { x: MARGIN.left - 7, y: y(value) + 4, "text-anchor": "end" }, format(value)),
    ]);
    const step = TICK_STEPS.find((step) => x(start + step) - x(start) >= 75) ?? 3600;
    for (let time = Math.ceil(start / step) * step; x(time) < right - 22; time += step) {
      marks.push(shape("text", { x: x(time), y: bottom + 16, "text-anchor": "middle" }, clock(time, step < 60)));
    }
    return marks;
  }

  function bands({ bottom, x }) {
    const box = (point) => `M${x(point.time - point.seconds)} ${MARGIN.top}H${x(point.time)}V${bottom}H${x(point.time - point.seconds)}Z`;
    return shape("path", { class: "band", d: points.filter((point) => point.overloaded).map(box).join("") });
  }

  function plot({ x, y }, index) {
    const color = `var(--${series[index].color})`;
    const at = (point, index) => `${x(point.time).toFixed(1)} ${y(level(point, index)).toFixed(1)}`;
    if (stacked) {
      const outline = [...points.map((point) => at(point, index)), ...points.map((point) => at(point, index - 1)).reverse()];
      return shape("path", { class: "area", style: { fill: color }, d: points.length ? `M${outline.join("L")}Z` : "" });
    }
    // A line breaks where there were no requests. Its round cap makes a lone point a dot.
    const has = (point) => point && level(point, index) !== null;
    const step = (point, place) => (has(points[place - 1]) ? `L${at(point, index)}` : `M${at(point, index)}h0`);
    const d = points.map((point, place) => (has(point) ? step(point, place) : "")).join("");
    return shape("path", { class: "edge", style: { stroke: color }, d });
  }

  function draw() {
    const frame = measure();
    const { x, right, bottom } = frame;
    const marks = [bands(frame), ...axes(frame), ...series.map((_, index) => plot(frame, index))];
    if (frame.peak === 0 && !points.some((point) => point.overloaded)) {
      marks.push(shape("text", { x: (MARGIN.left + right) / 2, y: bottom * 0.33, "text-anchor": "middle" }, quiet));
    }
    const pointed = pointer === null ? undefined : points.find((point) => x(point.time + point.seconds / 2) >= pointer);
    if (pointed) marks.push(shape("path", { class: "cursor", d: `M${x(pointed.time)} ${MARGIN.top}V${bottom}` }));
    svg.replaceChildren(...marks);

    const shown = pointed ?? points.at(-1);
    const entries = series.map(({ name, color, value }) => {
      const swatch = element("i", { style: { background: `var(--${color})` } });
      return element("span", {}, swatch, name, element("b", {}, shown ? format(value(shown)) : ""));
    });
    update(legend, pointed ? [...entries, element("span", {}, clock(pointed.time))] : entries);
  }

  return (latest) => {
    points = latest;
    draw();
  };
}
