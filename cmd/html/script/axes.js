// Axes: where a value lies, from 0 to 1, and which values to mark.
import { quantity, roundDuration, timeUnit } from "./units.js";

/**
 * @typedef {object} Axis
 * @property {(value: number) => number} at
 * @property {(most: number) => number[]} ticks
 * @property {(value: number) => string} say
 */

/**
 * The least of 1, 2 or 5 times a power of ten that is at least `size`.
 * @param {number} size
 */
function roundUp(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * ([1, 2, 5].find((factor) => factor * power >= size) ?? 10);
}

/**
 * @param {number} from
 * @param {number} to
 * @param {(value: number) => string} say
 * @param {number} unit Ticks are round in this.
 * @returns {Axis}
 */
export function linearAxis(from, to, say, unit = 1) {
  const length = to - from || 1;
  /** @param {number} most */
  const ticks = (most) => {
    const step = roundUp(length / most / unit) * unit, first = Math.ceil(from / step);
    return Array.from({ length: most + 1 }, (_, index) => (first + index) * step)
      .filter((tick) => tick <= from + length);
  };
  return { at: (value) => (value - from) / length, ticks, say };
}

/**
 * @param {number} from
 * @param {number} to
 */
export function timeAxis(from, to) {
  return linearAxis(from, to, roundDuration, timeUnit(Math.max(Math.abs(from), Math.abs(to)))[1]);
}

/**
 * From zero, or from below it if the values go there.
 * @param {number} least
 * @param {number} most
 * @param {string} unit
 */
export function valueAxis(least, most, unit) {
  const size = unit === "bytes" && most >= 1 ? 1024 ** Math.floor(Math.log2(most) / 10) : 1;
  return linearAxis(Math.min(least * 1.05, 0), Math.max(most * 1.05, 0), (value) => quantity(value, unit), size);
}

/**
 * @param {number} from Above zero.
 * @param {number} to
 * @param {(value: number) => string} say
 * @param {boolean} whole Whether only powers of ten may be marked.
 * @returns {Axis}
 */
export function logAxis(from, to, say, whole = false) {
  const decades = Math.log10(to / from);
  /** @param {number} most */
  const ticks = (most) => {
    if (decades < 1 && !whole) return linearAxis(from, to, say).ticks(Math.ceil(most * (1 - decades / 2)));
    const factors = decades * 2.3 <= most && !whole ? [1, 2, 5] : [1], found = [];
    for (let power = Math.floor(Math.log10(from)); 10 ** power <= to; power += Math.ceil(decades / most))
      found.push(...factors.map((factor) => factor * 10 ** power));
    return found.filter((tick) => tick >= from && tick <= to);
  };
  return { at: (value) => Math.log10(Math.max(value, from) / from) / decades, ticks, say };
}
