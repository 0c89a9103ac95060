// The chart of each device's rate over time, drawn in SVG at the size that it has on the screen.

import { magnitudeOf } from "./text.js";

/** @typedef {{time: string, rates: number[]}} Sample */

/**
 * The colour of a device's line. Steps of the golden angle keep neighbours apart, however many there are.
 * @param {number} index
 */
export const colourOf = (index) => `hsl(${(32 + index * 137.5) % 360} 72% var(--line-lightness))`;

/**
 * @param {string} name
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
function shape(name, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, String(value));
  made.textContent = text;
  return made;
}

/**
 * The least of 1, 2 and 5 times a power of ten that is at least `least`.
 * @param {number} least
 */
function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(least));
  return decade * ([1, 2, 5].find((step) => step * decade >= least) ?? 10);
}

/**
 * Draws the samples, and gives the letter of the magnitude in which the axis counts.
 * @param {Element} svg
 * @param {Sample[]} samples oldest first; at least one
 * @param {number[]} devices the indices that their rates belong to
 */
export function drawChart(svg, samples, devices) {
  const { width, height } = svg.getBoundingClientRect();
  const [left, right, top, bottom] = [42, width - 2, 10, height - 22];
  const end = Date.parse(samples[samples.length - 1].time);
  const span = Math.max(end - Date.parse(samples[0].time), 30_000);
  const highest = Math.max(...samples.flatMap((sample) => sample.rates)) || 1;
  const [magnitude, letter] = magnitudeOf(highest);
  const step = roundStep(highest / 4);
  const steps = Math.ceil(highest / step);
  const x = (/** @type {number} */ time) => right - ((end - time) / span) * (right - left);
  const y = (/** @type {number} */ rate) => bottom - (rate / (steps * step)) * (bottom - top);

  const shapes = [];
  for (let i = 0; i <= steps; i++) {
    const level = y(i * step);
    const label = String(Number(((i * step) / magnitude).toPrecision(3)));
    shapes.push(shape("line", { x1: left, x2: right, y1: level, y2: level }));
    shapes.push(shape("text", { x: left - 8, y: level + 4, "text-anchor": "end" }, label));
  }
  const room = (span / (right - left)) * 90;
  const seconds = [5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600].find((s) => s * 1000 >= room) ?? 43200;
  for (let ago = 0; ago * 1000 <= span; ago += seconds) {
    const label = ago === 0 ? "now" : seconds < 60 ? `−${ago} s` : seconds < 3600 ? `−${ago / 60} min` : `−${ago / 3600} h`;
    shapes.push(shape("text", { x: x(end - ago * 1000), y: height - 4, "text-anchor": ago ? "middle" : "end" }, label));
  }
  devices.forEach((index, position) => {
    const points = samples.map((sample) => `${x(Date.parse(sample.time)).toFixed(1)},${y(sample.rates[position]).toFixed(1)}`);
    const line = shape("polyline", { points: points.join(" ") });
    line.style.stroke = colourOf(index);
    shapes.push(line);
  });
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.replaceChildren(...shapes);
  return letter;
}
