// Numbers for people, as in the text report: three significant digits, the same in every locale.

const NEXT_UNIT_AT = 999.5;

/** @type {[string, number, number][]} Each has its nanoseconds, and where the next takes over. */
const TIME_UNITS = [
  ["ns", 1, NEXT_UNIT_AT], ["µs", 1e3, NEXT_UNIT_AT], ["ms", 1e6, NEXT_UNIT_AT], ["s", 1e9, NEXT_UNIT_AT],
  ["min", 60e9, 119.5], ["h", 3600e9, 99.95], ["d", 86400e9, Infinity],
];

/** @param {number} value */
export function threeDigits(value) {
  const size = Math.abs(value);
  return value.toFixed(size < 9.995 ? 2 : size < 99.95 ? 1 : 0);
}

/** @param {number} ns */
export function timeUnit(ns) {
  return TIME_UNITS.find(([, size, below]) => Math.abs(ns) / size < below) ?? TIME_UNITS[0];
}

/** @param {number} ns */
export function duration(ns) {
  const [name, size] = timeUnit(ns);
  return `${size > 1 ? threeDigits(ns / size) : Math.round(ns)}\u00a0${name}`;
}

/**
 * For an axis, whose ticks are round: with all their digits, and no more.
 * @param {number} ns
 */
export function roundDuration(ns) {
  const [name, size] = timeUnit(ns);
  return ns === 0 ? "0" : `${Number((ns / size).toPrecision(7))}\u00a0${name}`;
}

/** @param {number} value */
export function percent(value) {
  return value > 0 && value < 0.05 ? "<0.1%" : `${value.toFixed(value < 99.95 ? 1 : 0)}%`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function share(part, whole) {
  return percent(whole > 0 ? (100 * part) / whole : 0);
}

const WITH_COMMAS = new Intl.NumberFormat("en-US");

/** @param {number} value */
export function count(value) {
  return WITH_COMMAS.format(value);
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/**
 * With k, M or G before the unit; "bytes" become KiB and so on.
 * @param {number} value
 * @param {string} unit
 */
export function quantity(value, unit) {
  const bytes = unit === "bytes";
  const prefixes = bytes ? ["B", "KiB", "MiB", "GiB", "TiB", "PiB"] : ["", "k", "M", "G", "T", "P"];
  let step = 0;
  for (; step + 1 < prefixes.length && Math.abs(value) >= NEXT_UNIT_AT; step++) value /= bytes ? 1024 : 1000;
  const digits = Number(value.toPrecision(3));
  if (bytes || ["W", "J", "Hz"].includes(unit)) return `${digits}\u00a0${prefixes[step]}${bytes ? "" : unit}`;
  return `${digits}${prefixes[step]}${unit && unit !== "%" ? "\u00a0" : ""}${unit}`;
}
