// Keeps a page from `lapse serve` up to date. When its programs end, their last figures stay.
import { fill, html } from "./dom.js";
import { counted } from "./units.js";

/** @import { Data } from "./types.js" */

const REFRESH_MS = 1000;

/** A refresh is followed by a rest this many times as long, so that a large program does not keep a core busy. */
const REST_RATIO = 4;

/**
 * @param {Data} first
 * @param {(data: Data) => void} show
 * @returns {HTMLElement} Its controls.
 */
export function goLive(first, show) {
  let paused = false, pressing = false, hasFigures = first.processes > 0, offered = "";
  const status = html("span", { role: "status" });
  const pause = html("button", {
    click() {
      paused = !paused;
      fill(pause, [paused ? "Resume" : "Pause"]);
      tell(paused ? "Paused" : "Live", paused ? "warn" : "good");
    },
  }, "Pause");
  const chooser = html("select", {
    "aria-label": "Process", change: () => location.assign(chooser.value ? `?pid=${chooser.value}` : location.pathname),
  });

  /**
   * @param {string} text
   * @param {string} style
   */
  function tell(text, style) {
    if (status.textContent !== text) fill(status, [text]);
    status.className = `badge ${style}`;
  }

  /** @param {Data} data */
  function describe({ live = [], unreadable = 0, processes }) {
    const chosen = new URLSearchParams(location.search).get("pid") ?? "";
    if (offered !== JSON.stringify(live) && document.activeElement !== chooser) {
      offered = JSON.stringify(live);
      fill(chooser, [html("option", { value: "" }, `All (${counted(live.length, "process")})`),
        ...live.map(({ pid, program }) => html("option", { value: pid }, `${program} (${pid})`))]);
      chooser.value = chosen;
      chooser.hidden = live.length < 2 && !chosen;
    }
    const others = unreadable > 0 ? `; ${counted(unreadable, "process")} of another version left out` : "";
    if (processes > 0) tell(`Live${others}`, "good");
    else if (hasFigures) tell("Ended: these are the last figures that were read", "warn");
    else tell(`Waiting for a program: start one with lapse run${others}`, "warn");
  }

  /** Drawing again would lose a click that has begun, or the text that the reader is copying. */
  const mustWait = () => paused || pressing || document.hidden || getSelection()?.type === "Range";

  async function refresh() {
    const response = await fetch(`page-data${location.search}`).catch(() => null);
    /** @type {Data | null} */
    const data = response?.ok ? await response.json().catch(() => null) : null;
    if (mustWait()) return;
    if (!data) return tell(response ? "lapse serve cannot read the programs" : "No answer from lapse serve", "bad");
    hasFigures ||= data.processes > 0;
    describe(data);
    if (data.processes > 0) show(data);
  }

  async function keepRefreshing() {
    const start = performance.now();
    if (!mustWait()) await refresh();
    setTimeout(keepRefreshing, Math.max(REFRESH_MS, REST_RATIO * (performance.now() - start)));
  }

  for (const type of ["pointerdown", "pointerup", "pointercancel", "contextmenu"])
    addEventListener(type, ({ target }) => (pressing = type === "pointerdown" && target !== chooser));
  describe(first);
  setTimeout(keepRefreshing, REFRESH_MS);
  return html("div", { class: "bar-of-tools live" }, status, chooser, pause,
    html("a", { href: "metrics" }, "/metrics"));
}
