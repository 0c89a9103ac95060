// Asks the miner for its state every two seconds, and shows it. Text from pools and drivers reaches
// the page only as text nodes, never as markup.

import { colourOf, drawChart, magnitudeOf } from "./chart.js";

/**
 * @typedef {{accepted: number, rejected: number, stale: number, unanswered: number, probes: number}} Shares
 * @typedef {{index: number, name: string, pci: string, variant: string, state: string, detail: string, rate: number,
 *   retry_seconds: number?, rate_per_watt: number?, shares: Shares, invalid: number, restarts: number, celsius: number?, watts: number?,
 *   fan_percent: number?, fan_rpm: number?, core_mhz: number?}} Device
 * @typedef {{url: string, user: string, connected: boolean, problem: string, message: string, job: string,
 *   difficulty: number, jobs: number}} Pool
 * @typedef {{version: string, time: string, uptime_seconds: number, algorithm: string, unit: string, trouble: string,
 *   rate: number, average_rate: number, pool_rate: number, watts: number?, rate_per_watt: number?, shares: Shares,
 *   pool: Pool, devices: Device[], events: {time: string, level: string, text: string}[]}} Summary
 */

const pollMilliseconds = 2000;
const pollsPerHistory = 5;
const missing = "–";

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} name
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(name, className, ...children) {
  const made = document.createElement(name);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * Replaces only the children that differ, so that a reader's selection and scrolling survive.
 * @param {string} id
 * @param {(Node | string)[]} children
 */
function fill(id, ...children) {
  const parent = part(id);
  const fresh = [...element("div", "", ...children).childNodes];
  fresh.forEach((child, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild?.remove();
}

/**
 * @param {number?} value
 * @param {string} unit
 */
function rate(value, unit) {
  if (value === null) return missing;
  const [magnitude, letter] = magnitudeOf(value);
  return `${(value / magnitude).toFixed(value / magnitude < 100 ? 2 : 1)}\u00a0${letter}${unit}`;
}

/**
 * @param {number?} value
 * @param {string} unit
 */
const reading = (value, unit) => (value === null ? missing : `${Math.round(value)}\u00a0${unit}`);

/** @param {number} seconds */
function duration(seconds) {
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  return days ? `${days} d ${hours} h` : hours ? `${hours} h ${minutes} min` : minutes ? `${minutes} min` : `${Math.floor(seconds)} s`;
}

/**
 * Lists the counts that are not zero.
 * @param {Record<string, number>} counts
 */
function tally(counts) {
  const some = Object.entries(counts).filter(([, count]) => count > 0);
  return some.map(([what, count]) => `${count.toLocaleString()}\u00a0${what}`).join(", ");
}

/** @param {Shares} shares */
const losses = ({ rejected, stale, unanswered, probes }) => tally({ rejected, stale, unanswered, probes });

/** @param {Summary} s */
function showTiles(s) {
  fill("rate", rate(s.rate, s.unit));
  fill("rate-detail", `average ${rate(s.average_rate, s.unit)}`);
  fill("accepted", s.shares.accepted.toLocaleString());
  fill("shares-detail", losses(s.shares) || "none rejected or stale");
  fill("power", reading(s.watts, "W"));
  fill("power-detail", s.watts === null ? "not every device reports it" : `${rate(s.rate_per_watt, s.unit)} per watt`);
  const [hottest] = s.devices.filter((d) => d.celsius !== null).sort((a, b) => Number(b.celsius) - Number(a.celsius));
  fill("hottest", reading(hottest?.celsius ?? null, "°C"));
  fill("hottest-detail", hottest ? `device ${hottest.index}` : "no device reports it");
}

/**
 * @param {Device} d
 * @param {number} position
 * @param {string} unit
 */
function deviceRow(d, position, unit) {
  const tone = { mining: "good", "set aside": "error", paused: "warning", restarting: "warning" }[d.state] ?? "";
  const retry = d.retry_seconds === null ? "" : `; tried again in ${duration(d.retry_seconds)}`;
  const cells = [
    [`${d.index} · ${d.name}`, [d.pci, d.variant].filter(Boolean).join(" · ")],
    [d.state, d.detail + retry || tally({ restarts: d.restarts, invalid: d.invalid }), tone],
    [rate(d.rate, unit)],
    [d.shares.accepted.toLocaleString(), losses(d.shares)],
    [reading(d.celsius, "°C")],
    [reading(d.watts, "W")],
    [rate(d.rate_per_watt, unit)],
    [d.fan_percent === null ? reading(d.fan_rpm, "rpm") : reading(d.fan_percent, "%")],
    [reading(d.core_mhz, "MHz")],
  ];
  const headings = document.querySelectorAll("th");
  const row = element("tr", "");
  row.style.setProperty("--line", colourOf(position));
  cells.forEach(([text, detail = "", className = ""], column) => {
    const cell = element("td", text === missing ? "missing" : className, text, element("small", "", detail));
    cell.dataset.heading = headings[column].textContent ?? "";
    row.append(cell);
  });
  return row;
}

/** @param {Summary} s */
function poolFacts({ pool, pool_rate, unit }) {
  return [
    ["Address", pool.url],
    ["User", pool.user],
    ["State", pool.connected ? "connected" : "not connected", pool.connected ? "good" : "error"],
    ["Problem", pool.problem, "error"],
    ["Message", pool.message],
    ["Difficulty", pool.job && pool.difficulty.toLocaleString(undefined, { maximumSignificantDigits: 5 })],
    ["Rate by shares", rate(pool_rate, unit)],
    ["Job", pool.job && `${pool.job} (${pool.jobs.toLocaleString()} so far)`],
  ].flatMap(([name, text, className = ""]) => (text ? [element("dt", "", name), element("dd", className, text)] : []));
}

/**
 * @param {string} status
 * @param {string} className
 * @param {string} trouble
 */
function showStatus(status, className, trouble) {
  fill("status", status);
  part("status").className = `badge ${className}`;
  fill("trouble", trouble);
  part("trouble").hidden = !trouble;
  document.body.classList.toggle("offline", status === "offline");
}

/**
 * @param {Summary} s
 * @param {import("./chart.js").Sample[]} history
 */
function show(s, history) {
  document.title = `${rate(s.rate, s.unit)} · Adit`;
  const starting = s.pool.connected && !s.pool.problem && s.devices.some((d) => ["starting", "compiling", "testing"].includes(d.state));
  const mining = s.devices.filter((d) => d.state === "mining").length;
  if (!s.trouble && mining === s.devices.length) showStatus("mining", "good", "");
  else if (!s.trouble) showStatus(`${mining} of ${s.devices.length} mining`, "warning", "");
  else if (starting) showStatus("starting", "warning", "");
  else showStatus(mining ? "earning nothing" : "not mining", "error", s.trouble);
  fill("about", `${s.algorithm} · up ${duration(s.uptime_seconds)}`);
  fill("version", `Adit ${s.version}`);
  showTiles(s);
  fill("devices", ...s.devices.map((d, position) => deviceRow(d, position, s.unit)));
  fill("pool", ...poolFacts(s));
  const events = s.events.map((e) => element("li", e.level, element("time", "", new Date(e.time).toLocaleTimeString()), e.text));
  fill("events", ...events.reverse());
  const earlier = history.filter((sample) => Date.parse(sample.time) < Date.parse(s.time));
  const letter = drawChart(part("chart"), [...earlier, { time: s.time, rates: s.devices.map((d) => d.rate) }]);
  fill("chart-unit", `in ${letter}${s.unit}`);
}

/** @param {string} name */
async function ask(name) {
  const answer = await fetch(`api/v1/${name}`, { signal: AbortSignal.timeout(10_000) });
  if (!answer.ok) throw new Error(`${name}: status ${answer.status}`);
  return answer.json();
}

async function watch() {
  let history = [];
  for (let polls = 0; ; polls++) {
    try {
      if (polls % pollsPerHistory === 0) history = (await ask("history")).samples;
      show(await ask("summary"), history);
    } catch (error) {
      console.error(error);
      document.title = "offline · Adit";
      showStatus("offline", "error", "The miner does not answer. These are its last figures; the page goes on trying.");
      polls = -1; // the miner that comes back may have other devices
    }
    await new Promise((resolve) => setTimeout(resolve, pollMilliseconds));
  }
}

watch();
