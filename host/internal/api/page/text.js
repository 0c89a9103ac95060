// Figures as people read them.

export const missing = "–";

/**
 * The power of 1000 in which to write a number, and its letter.
 * @param {number} value
 * @returns {[number, string]}
 */
export function magnitudeOf(value) {
  const power = Math.min(Math.max(Math.floor(Math.log10(value) / 3), 0), 4);
  return [1000 ** power, ["", "k", "M", "G", "T"][power]];
}

/**
 * @param {number?} value
 * @param {string} unit
 */
export function rate(value, unit) {
  if (value === null) return missing;
  const [magnitude, letter] = magnitudeOf(value);
  return `${(value / magnitude).toFixed(value / magnitude < 100 ? 2 : 1)}\u00a0${letter}${unit}`;
}

/**
 * @param {number?} value
 * @param {string} unit
 */
export const reading = (value, unit) => (value === null ? missing : `${Math.round(value)}\u00a0${unit}`);

/** @param {number} seconds */
export function duration(seconds) {
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  return days ? `${days} d ${hours} h` : hours ? `${hours} h ${minutes} min` : minutes ? `${minutes} min` : `${Math.floor(seconds)} s`;
}

/**
 * Lists the counts that are not zero.
 * @param {Record<string, number>} counts
 */
export function tally(counts) {
  const some = Object.entries(counts).filter(([, count]) => count > 0);
  return some.map(([what, count]) => `${count.toLocaleString()}\u00a0${what}`).join(", ");
}
