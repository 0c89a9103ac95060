// Asks the miner for its state every two seconds, and shows it. Text from pools and drivers reaches
// the page only as text nodes, never as markup.

import { colourOf, drawChart } from "./chart.js";
import { duration, missing, rate, reading, tally } from "./text.js";

/**
 * @typedef {{accepted: number, rejected: number, stale: number, unanswered: number, probes: number}} Shares
 * @typedef {{index: number, name: string, pci: string, variant: string, group: string, algorithm: string, unit: string,
 *   state: string, detail: string, rate: number, retry_seconds: number?, rate_per_watt: number?, shares: Shares, invalid: number,
 *   restarts: number, celsius: number?, memory_celsius: number?, hot_spot_celsius: number?, watts: number?,
 *   fan_percent: number?, fan_rpm: number?, core_mhz: number?}} Device
 * @typedef {{url: string, user: string, connected: boolean, backup: boolean, problem: string, message: string, job: string,
 *   difficulty: number, jobs: number}} Pool
 * @typedef {{name: string, algorithm: string, coin: string, personalization: string, unit: string, trouble: string, rate: number,
 *   average_rate: number, pool_rate: number, shares: Shares, pool: Pool, outage_seconds: number}} Group
 * @typedef {{version: string, name: string, time: string, uptime_seconds: number, unit: string, trouble: string, watts: number?,
 *   rate_per_watt: number?, shares: Shares, groups: Group[], devices: Device[],
 *   events: {time: string, level: string, text: string, group: string}[]}} Summary
 * @typedef {{algorithm: string, unit: string, devices: number[], samples: import("./chart.js").Sample[]}} History
 */

const pollMilliseconds = 2000;
const pollsPerHistory = 5;
const startingStates = ["starting", "compiling", "testing", "preparing"];

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
const part = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));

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
 * @param {Element} parent
 * @param {(Node | string)[]} children
 */
function fill(parent, ...children) {
  const fresh = [...element("div", "", ...children).childNodes];
  fresh.forEach((child, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild?.remove();
}

/**
 * Gives a parent so many copies of a template, and keeps those that it has.
 * @param {Element} parent
 * @param {string} template
 * @param {number} count
 */
function copies(parent, template, count) {
  while (parent.children.length > count) parent.lastElementChild?.remove();
  while (parent.children.length < count) parent.append(/** @type {HTMLTemplateElement} */ (part(template)).content.cloneNode(true));
  return [...parent.children];
}

/** @param {Shares} shares */
const losses = ({ rejected, stale, unanswered, probes }) => tally({ rejected, stale, unanswered, probes });

/** @param {(string | false)[]} words */
const dotted = (...words) => words.filter(Boolean).join(" · ");

/**
 * Gives each algorithm's rate, since those of different ones cannot be added.
 * @param {Summary} s
 */
function ratesOf(s) {
  return [...new Set(s.groups.map((g) => g.algorithm))].map((algorithm) => {
    const groups = s.groups.filter((g) => g.algorithm === algorithm);
    const sum = (/** @type {"rate" | "average_rate"} */ key) => rate(groups.reduce((total, g) => total + g[key], 0), groups[0].unit);
    return { algorithm, now: sum("rate"), average: sum("average_rate") };
  });
}

/** @param {Summary} s */
function showTiles(s) {
  const rates = ratesOf(s);
  const alone = rates.length === 1;
  fill(part("#rate"), ...rates.flatMap((r) => [element("p", "figure", r.now), element("p", "quiet", alone ? `average ${r.average}` : r.algorithm)]));
  fill(part("#accepted"), s.shares.accepted.toLocaleString());
  fill(part("#shares-detail"), losses(s.shares) || "none rejected or stale");
  fill(part("#power"), reading(s.watts, "W"));
  fill(part("#power-detail"), s.watts === null ? "not every device reports it" : alone ? `${rate(s.rate_per_watt, s.unit)} per watt` : "all devices");
  const [hottest] = s.devices.filter((d) => d.celsius !== null).sort((a, b) => Number(b.celsius) - Number(a.celsius));
  fill(part("#hottest"), reading(hottest?.celsius ?? null, "°C"));
  fill(part("#hottest-detail"), hottest ? `device ${hottest.index}` : "no device reports it");
}

/**
 * @param {Device} d
 * @param {string[]} headings
 */
function deviceRow(d, headings) {
  const tone = { mining: "good", "set aside": "error", paused: "warning", restarting: "warning" }[d.state] ?? "";
  const retry = d.retry_seconds === null ? "" : `; tried again in ${duration(d.retry_seconds)}`;
  const heat = Object.entries({ "hot\u00a0spot": d.hot_spot_celsius, memory: d.memory_celsius }).filter(([, celsius]) => celsius);
  const cells = [
    [`${d.index} · ${d.name}`, dotted(d.pci, d.variant)],
    [d.state, d.detail + retry || tally({ restarts: d.restarts, invalid: d.invalid }), tone],
    [rate(d.rate, d.unit)],
    [d.shares.accepted.toLocaleString(), losses(d.shares)],
    [reading(d.celsius, "°C"), heat.map(([where, celsius]) => `${where}\u00a0${reading(celsius, "°C")}`).join("\n")],
    [reading(d.watts, "W")],
    [rate(d.rate_per_watt, d.unit)],
    [d.fan_percent === null ? reading(d.fan_rpm, "rpm") : reading(d.fan_percent, "%")],
    [reading(d.core_mhz, "MHz")],
  ];
  const row = element("tr", "");
  row.style.setProperty("--line", colourOf(d.index));
  cells.forEach(([text, detail = "", className = ""], column) => {
    const cell = element("td", text === missing && !detail ? "missing" : className, text, element("small", "", detail));
    cell.dataset.heading = headings[column];
    row.append(cell);
  });
  return row;
}

/** @param {Group} group */
function poolFacts({ pool, pool_rate, unit, shares, personalization, outage_seconds }) {
  return [
    ["Pool", pool.url],
    ["User", pool.user],
    ["State", pool.connected ? "connected" : "not connected", pool.connected ? "good" : "error"],
    ["Problem", pool.problem, "error"],
    ["Message", pool.message],
    ["Shares", [`${shares.accepted.toLocaleString()}\u00a0accepted`, losses(shares)].filter(Boolean).join(", ")],
    ["Rate at the pool", rate(pool_rate, unit)],
    ["Lost to outages", outage_seconds < 1 ? "no time" : duration(outage_seconds)],
    ["Personalization", personalization],
    ["Difficulty", pool.job && pool.difficulty.toLocaleString(undefined, { maximumSignificantDigits: 5 })],
    ["Job", pool.job && `${pool.job} (${pool.jobs.toLocaleString()} so far)`],
  ].flatMap(([name, text, className = ""]) => (text ? [element("div", "", element("dt", "", name), element("dd", className, text))] : []));
}

/** @param {Summary} s */
function showGroups(s) {
  copies(part("#groups"), "#group", s.groups.length).forEach((section, i) => {
    const g = s.groups[i];
    const named = s.groups.length > 1 || g.name !== "default";
    fill(part(".name", section), named ? g.name : g.algorithm);
    fill(part(".about", section), dotted(g.coin, named && g.algorithm, named && rate(g.rate, g.unit)));
    part(".backup", section).hidden = !g.pool.backup;
    const headings = [...section.querySelectorAll("th")].map((th) => th.textContent ?? "");
    fill(part("tbody", section), ...s.devices.filter((d) => d.group === g.name).map((d) => deviceRow(d, headings)));
    fill(part("dl", section), ...poolFacts(g));
  });
}

/**
 * @param {Summary} s
 * @param {History[]} histories
 */
function showCharts(s, histories) {
  copies(part("#charts"), "#chart", histories.length).forEach((figure, i) => {
    const { algorithm, unit, devices, samples } = histories[i];
    const rates = devices.map((index) => s.devices.find((d) => d.index === index && d.algorithm === algorithm)?.rate ?? 0);
    const earlier = samples.filter((sample) => Date.parse(sample.time) < Date.parse(s.time));
    const letter = drawChart(part("svg", figure), [...earlier, { time: s.time, rates }], devices);
    fill(part("figcaption", figure), `${algorithm}, in ${letter}${unit}`);
  });
}

/**
 * @param {string} status
 * @param {string} className
 * @param {string} trouble
 */
function showStatus(status, className, trouble = "") {
  fill(part("#status"), status);
  part("#status").className = `badge ${className}`;
  fill(part("#trouble"), trouble);
  part("#trouble").hidden = !trouble;
  document.body.classList.toggle("offline", status === "offline");
}

/** @param {Summary} s */
function showHealth(s) {
  const isStarting = (/** @type {Group} */ g) =>
    g.pool.connected && !g.pool.problem && s.devices.some((d) => d.group === g.name && startingStates.includes(d.state));
  const troubled = s.groups.filter((g) => g.trouble);
  const mining = s.devices.filter((d) => d.state === "mining").length;
  if (troubled.length === 0) {
    if (mining === s.devices.length) showStatus("mining", "good");
    else showStatus(mining ? `${mining} of ${s.devices.length} mining` : "paused", "warning");
  } else if (troubled.every(isStarting)) showStatus("starting", "warning");
  else if (troubled.length < s.groups.length) showStatus(`${troubled.length} of ${s.groups.length} groups in trouble`, "error", s.trouble);
  else showStatus(mining ? "earning nothing" : "not mining", "error", s.trouble);
}

/**
 * @param {Summary} s
 * @param {History[]} histories
 */
function show(s, histories) {
  document.title = dotted(s.name, ...ratesOf(s).map((r) => r.now), "Adit");
  showHealth(s);
  fill(part("#name"), s.name || "Adit");
  fill(part("#about"), `up ${duration(s.uptime_seconds)}`);
  fill(part("#version"), `Adit ${s.version}`);
  showTiles(s);
  showGroups(s);
  showCharts(s, histories);
  const events = s.events.map((e) =>
    element("li", e.level, element("time", "", new Date(e.time).toLocaleTimeString()), e.group ? `${e.group}: ${e.text}` : e.text));
  fill(part("#events"), ...events.reverse());
}

/** @param {string} name */
async function ask(name) {
  const answer = await fetch(`api/v1/${name}`, { signal: AbortSignal.timeout(10_000) });
  if (!answer.ok) throw new Error(`${name}: status ${answer.status}`);
  return answer.json();
}

async function watch() {
  /** @type {History[]} */
  let histories = [];
  let shownSpan = "";
  for (let polls = 0; ; polls++) {
    try {
      const span = /** @type {HTMLInputElement} */ (part("#span :checked")).value;
      if (polls % pollsPerHistory === 0 || span !== shownSpan) {
        const first = await ask(`history?span=${span}`);
        [histories, shownSpan] = [[first, ...first.others], span];
      }
      show(await ask("summary"), histories);
    } catch (error) {
      console.error(error);
      document.title = dotted(part("#name").textContent ?? "", "offline");
      showStatus("offline", "error", "The miner does not answer. These are its last figures; the page goes on trying.");
      shownSpan = ""; // the miner that comes back may have other devices
    }
    await new Promise((resolve) => {
      part("#span").onchange = resolve;
      setTimeout(resolve, pollMilliseconds);
    });
  }
}

watch();
