// One chart over time, in SVG. The legend gives each series' summary, or its value under the pointer.

import { el, shape } from "../map/dom.js";
import { clock } from "./format.js";

const HEIGHT = 150;
const LEAST_WIDTH = 160;
const LEFT = 52;
const TOP = 8;
const BOTTOM = HEIGHT - 20;
const TIME_LABEL_WIDTH = 70;
const TIME_STEPS_S = [60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200];

const pointed = new WeakMap(); // by figure, the slot under the pointer, which outlasts a redraw

/**
 * chart: {kind: "stacked" | "overlaid" | "lines", slots, stepS, series, format, axisFormat, unit, empty}
 * series: [{name, tone, values, summary}], with a value or null for each slot
 */
export function drawChart(figure, chart) {
  const width = Math.max(figure.clientWidth, LEAST_WIDTH);
  const slotWidth = (width - LEFT) / chart.slots.length;
  const peak = Math.max(0, ...heights(chart));
  const ceiling = roundCeiling(peak, chart.kind !== "lines");
  const scale = {
    width,
    slotWidth,
    x: (slot) => LEFT + slot * slotWidth,
    y: (value) => BOTTOM - ((BOTTOM - TOP) * value) / ceiling,
  };
  const cursor = shape("rect.cursor", { y: TOP, height: BOTTOM - TOP, width: slotWidth });
  const caption = el("figcaption");
  const label = chart.series.map((each) => `${each.name} ${chart.format(each.summary)}`).join(", ");
  const drawing = shape(
    "svg",
    { viewBox: `0 0 ${width} ${HEIGHT}`, height: HEIGHT, role: "img", "aria-label": peak ? label : chart.empty },
    cursor,
    ...valueAxis(peak ? [0, ceiling / 2, ceiling] : [0], chart, scale),
    ...timeAxis(chart, scale),
    ...(chart.kind === "lines" ? lines(chart, scale) : bars(chart, scale)),
    peak ? "" : shape("text.empty", { x: (LEFT + width) / 2, y: HEIGHT / 2 - 6 }, chart.empty),
  );

  const point = (slot) => {
    pointed.set(figure, slot);
    const within = peak > 0 && slot in chart.slots;
    cursor.setAttribute("visibility", within ? "visible" : "hidden");
    if (within) cursor.setAttribute("x", scale.x(slot));
    caption.replaceChildren(...(peak ? legend(chart, within ? slot : null) : []));
  };
  figure.onpointermove = figure.onpointerdown = (event) =>
    point(Math.floor((event.clientX - figure.getBoundingClientRect().left - LEFT) / slotWidth));
  figure.onpointerleave = () => point(null);
  point(pointed.get(figure));
  figure.replaceChildren(drawing, caption);
}

function heights({ kind, slots, series }) {
  if (kind !== "stacked") return series.flatMap((each) => each.values);
  return slots.map((_, slot) => series.reduce((total, each) => total + each.values[slot], 0));
}

/** A round number whose half is round too, and whole if the values are. */
function roundCeiling(peak, whole) {
  const least = Math.max(peak, whole ? 2 : 1e-4);
  const magnitude = 10 ** Math.floor(Math.log10(least));
  return magnitude * [1, 2, 4, 6, 8, 10].find((factor) => factor * magnitude >= least);
}

function valueAxis(values, chart, { width, y }) {
  return values.flatMap((value) => [
    shape("line.rule", { x1: LEFT, x2: width, y1: y(value), y2: y(value) }),
    shape("text.value", { x: LEFT - 7, y: y(value) + 4 }, chart.axisFormat(value)),
  ]);
}

function timeAxis({ slots, stepS }, { width, slotWidth, x }) {
  const everyS = TIME_STEPS_S.find((each) => (each / stepS) * slotWidth >= TIME_LABEL_WIDTH);
  const localS = (start) => start - new Date(start * 1000).getTimezoneOffset() * 60;
  return slots.flatMap((start, slot) =>
    localS(start) % everyS < stepS && x(slot) < width - 16
      ? [shape("text.time", { x: x(slot), y: HEIGHT - 4 }, clock(start))]
      : [],
  );
}

function bars({ kind, slots, series }, { slotWidth, x, y }) {
  const width = slotWidth * 0.78;
  const tops = slots.map(() => BOTTOM);
  return series.map(({ tone, values }) => {
    const outlines = values.map((value, slot) => {
      if (!value) return "";
      const base = tops[slot];
      const height = Math.max(1.5, BOTTOM - y(value)); // one error must show beside a million successes
      if (kind === "stacked") tops[slot] -= height;
      return `M${x(slot + 0.11)},${base}v${-height}h${width}v${height}z`;
    });
    return shape("path", { class: `mark ${tone}`, d: outlines.join("") });
  });
}

function lines({ series }, { x, y }) {
  return series.flatMap(({ tone, values }) => {
    const has = (slot) => Number.isFinite(values[slot]);
    const measured = [...values.keys()].filter(has);
    const strokes = measured.map((slot) => `${has(slot - 1) ? "L" : "M"}${x(slot + 0.5)},${y(values[slot])}`);
    const dots = measured
      .filter((slot) => !has(slot - 1) && !has(slot + 1))
      .map((slot) => shape("circle", { class: `mark ${tone}`, cx: x(slot + 0.5), cy: y(values[slot]), r: 2.5 }));
    return [shape("path", { class: `line ${tone}`, d: strokes.join("") }), ...dots];
  });
}

function legend(chart, slot) {
  const entries = chart.series.map(({ name, tone, values, summary }) =>
    el(
      "span",
      { class: `key ${tone}` },
      `${name} `,
      el("b", {}, chart.format(slot === null ? summary : values[slot])),
    ),
  );
  const when = slot === null ? chart.unit : `at ${clock(chart.slots[slot], "medium")}`;
  return [...entries, el("span.unit", {}, when)];
}
