// A timeline of what each thread ran around one miss or trigger.
import { timeAxis } from "./axes.js";
import { Chart, LETTER_PX, tipLine } from "./chart.js";
import { html, shorten } from "./dom.js";
import { duration } from "./units.js";

/** @import { Model } from "./model.js" */
/** @import { Around, Miss } from "./types.js" */

const SPAN_PX = 19;
const TITLE_PX = 20;

/**
 * Gives each span a line: the first from that of its depth on which it overlaps no other, as async ones may.
 * @param {Model} model
 * @param {number[][]} numbers As put_lane() in ../data_incidents.c writes them.
 */
function stackSpans({ names }, numbers) {
  const depths = [...new Set(numbers.map(([, depth]) => depth))].sort((a, b) => a - b);
  const spans = numbers.map(([site, depth, end, ns, open]) =>
    ({ site: names[site], begin: end - ns, end, ns, open: open > 0, line: depths.indexOf(depth) }));
  /** @type {number[]} */
  const ends = [];
  for (const span of spans.sort((a, b) => a.begin - b.begin || a.line - b.line)) {
    while (ends[span.line] > span.begin + span.ns / 2) span.line++;
    ends[span.line] = span.end;
  }
  return { spans, lines: Math.max(ends.length, 1) };
}

/**
 * @param {Model} model
 * @param {Around} around
 * @param {number} zero The time of the run that the axis counts from.
 * @param {Miss | null} late The span that missed, which begins at zero.
 * @param {number} width
 */
export function drawMoment(model, around, zero, late, width) {
  const lanes = around.lanes.map((lane) => ({ ...lane, ...stackSpans(model, lane.spans) }));
  const height = lanes.reduce((sum, { lines }) => sum + TITLE_PX + lines * SPAN_PX, 4);
  const label = late ? "Timeline of the miss" : "Timeline before the trigger";
  const chart = new Chart(label, { width, height, left: 2, top: 20 },
    timeAxis(around.from_ns - zero, around.to_ns - zero));
  if (late) {
    chart.add("rect", { class: "overrun", ...chart.column(late.deadline_ns, late.duration_ns) });
    chart.rule(late.deadline_ns, "deadline", "bad");
  }
  let top = chart.plot.y;
  const drawn = lanes.flatMap(({ thread, tid, spans, lines }) => {
    const y = top + TITLE_PX;
    chart.add("text", { x: chart.plot.x, y: y - 5 },
      `${thread} (${tid})${spans.length > 0 ? "" : ": nothing recorded here"}`);
    top = y + lines * SPAN_PX;
    return spans.map((span) => {
      const column = chart.column(span.begin - zero, span.end - zero);
      const box = { ...column, y: y + span.line * SPAN_PX, height: SPAN_PX - 2 };
      const room = Math.floor((box.width - 6) / LETTER_PX);
      const full = `${span.site.name} ${span.open ? "(open)" : duration(span.ns)}`;
      chart.add("rect", { class: "span", ...box, rx: 2, style: `fill: ${span.site.colour}` });
      if (room >= 3)
        chart.add("text", { class: "on-colour", x: box.x + 3, y: box.y + 12.5 },
          full.length <= room ? full : shorten(span.site.name, room));
      return { span, box, thread };
    });
  });
  chart.inspect({
    count: drawn.length,
    box: (index) => drawn[index].box,
    describe(index) {
      const { span, thread } = drawn[index];
      return [html("strong", {}, shorten(span.site.name, 60)), tipLine(["thread"], thread),
        tipLine(["began at"], duration(span.begin - zero)),
        tipLine([span.open ? "still open after" : "took"], duration(span.ns))];
    },
  });
  return chart.element;
}
