// The JSON that ../data.c writes, as far as the page reads it. docs/json.md defines the fields of a Report.

/**
 * @typedef {object} Data
 * @property {string} version
 * @property {string} program "" if no process recorded.
 * @property {string} signal Its name, or "".
 * @property {string} filter
 * @property {number} depth
 * @property {number} over_limit
 * @property {number} runs
 * @property {number} ranks
 * @property {number} processes
 * @property {number} threads
 * @property {number} spans
 * @property {number} whole_ns What percentages are of.
 * @property {boolean} lead_is_main
 * @property {Finding[]} findings
 * @property {{thread: string, tid: number, path: string[], open_ns: number}[]} stacks
 * @property {number} more_stacks
 * @property {{pid: number, program: string}[]} [live] The processes that a server offers.
 * @property {number} [unreadable]
 * @property {[string, string, string, string, number, number, number][]} names
 * @property {number[][]} tree
 * @property {number[][]} sites
 * @property {Time | null} time
 * @property {Around[]} around_misses
 * @property {Around[]} around_triggers
 * @property {Report} report
 */

/**
 * @typedef {object} Finding lib/profile/findings.h says what its numbers mean.
 * @property {string} kind
 * @property {number | null} site
 * @property {number} member
 * @property {number} figure
 * @property {number} count
 * @property {number} time_ns
 * @property {number} usual_ns
 */

/** @typedef {"busy" | "communication" | "waiting" | "outside"} Measure */
/** @typedef {Record<Measure, number[]>} Bins */

/**
 * @typedef {Bins & {
 *   from_ns: number, to_ns: number,
 *   sites: {site: number, self_ns: number[]}[],
 *   lanes: (Bins & {name: string})[],
 *   stretches: {phase: number, from_ns: number, to_ns: number}[],
 * }} Time Its own bins hold nanoseconds, and those of a lane percentages.
 */

/**
 * @typedef {object} Around
 * @property {string} tag As text, since it may pass 53 bits; "" for none.
 * @property {number} from_ns
 * @property {number} to_ns
 * @property {{thread: string, tid: number, spans: number[][]}[]} lanes
 * @property {number} more_threads
 */

/**
 * @typedef {object} Report
 * @property {string} command
 * @property {string} host
 * @property {string} ended
 * @property {number | null} exit_status
 * @property {number | null} signal
 * @property {number} wall_ns
 * @property {number} start_unix_ns
 * @property {number | null} cpu_ns
 * @property {number | null} peak_memory_bytes
 * @property {number} overhead_ns
 * @property {Balance | null} balance
 * @property {Team[]} teams
 * @property {Phase[]} phases
 * @property {Deadline[]} deadlines
 * @property {Miss[]} misses
 * @property {{reason: string, at_ns: number, thread: string}[]} triggers
 * @property {Gauge[]} gauges
 * @property {{name: string, count: number, last_at_ns: number, samples: {at_ns: number}[]}[]} marks
 * @property {Inference[]} [inference]
 * @property {Energy | null} [energy]
 * @property {Gpu | null} [gpu]
 * @property {Record<string, string>} labels
 * @property {string[]} notes
 */

/** @typedef {{min_ns: number, mean_ns: number, max_ns: number, least: number, most: number}} Spread */
/** @typedef {Spread & {name: string, lost_ns: number}} SiteSpread */

/**
 * @typedef {{
 *   of: string, members: number, efficiency: number, load_balance: number, communication: number,
 *   useful: Spread, working: SiteSpread[], waiting: SiteSpread[],
 * }} Balance
 */

/**
 * @typedef {{
 *   path: string[], runs: number, members: number, longest_ns: number, lost_ns: number, slowest_member: number | null,
 * }} Team
 */

/**
 * @typedef {{
 *   name: string, at_ns: number, count: number, total_ns: number, max_ns: number,
 *   sites: {name: string, self_ns: number}[],
 * }} Phase
 */

/**
 * @typedef {{
 *   name: string, deadline_ns: number, count: number, missed: number, p999_ns: number, max_ns: number,
 *   period_ns: number | null, jitter_ns: number | null,
 * }} Deadline
 */

/**
 * @typedef {{
 *   path: string[], thread: string, count: number, total_ns: number, median_ns: number, excess_ns: number,
 * }} Suspect
 */

/**
 * @typedef {{
 *   path: string[], at_ns: number, thread: string, duration_ns: number, deadline_ns: number, median_ns: number,
 *   cause: string, off_cpu_ns: number | null, where: Suspect | null, elsewhere: Suspect[], complete: boolean,
 * }} Miss
 */

/**
 * @typedef {{
 *   name: string, unit: string, count: number, min: number, mean: number, max: number, last: number,
 *   last_at_ns: number, samples: {at_ns: number, value: number}[],
 * }} Gauge
 */

/**
 * @typedef {{
 *   count: number, total_ns: number, p50_ns: number | null, p90_ns: number | null, p99_ns: number | null,
 *   max_ns: number | null,
 * }} Durations
 */

/**
 * @typedef {{
 *   type?: string, backend?: string, role?: string, layer?: number | null, runs: number, total_ns: number,
 *   launch: boolean, work_ns: number | null, waited_ns: number | null,
 * }} Operator
 */

/**
 * @typedef {Durations & {
 *   tokens: number, tokens_per_second: number | null, cpu_percent: number | null, failed: number,
 *   by_type: Operator[], by_role: Operator[], by_layer: Operator[],
 * }} Steps
 */

/**
 * @typedef {{
 *   model: string, prompt_tokens: number, decode_tokens: number, prefill: Steps, decode: Steps, mixed: Steps,
 *   first_token: Durations, between_tokens: Durations, growth_ns: number | null,
 *   by_context: (Durations & {from: number, to: number, mean_context: number})[],
 *   by_batch: (Durations & {batch: number, tokens_per_second: number})[],
 *   latest_steps: {kind: string, end_at_ns: number, duration_ns: number, tokens: number}[],
 * }} Inference
 */

/** @typedef {{name: string, joules: number | null, mean_watts: number | null}} Spent */
/** @typedef {Spent & {self_joules: number | null, too_short: boolean, gap: boolean, async: boolean}} Share */

/**
 * @typedef {{
 *   joules: number | null, mean_watts: number | null, cpu_joules: number | null, gpu_joules: number | null,
 *   outside_joules: number | null, joules_per_token?: number | null, resolution_ns: number,
 *   sensors: (Spent & {host: string, model: string | null, counted: boolean, gap_ns: number, gauge: string | null})[],
 *   sites: Share[], phases: Share[],
 * }} Energy
 */

/** @typedef {{name: string, count: number, total_ns: number, mean_ns: number, max_ns: number}} DeviceWork */
/** @typedef {DeviceWork & {bytes: number, bytes_per_second: number | null}} DeviceTransfer */

/**
 * @typedef {{
 *   devices: {
 *     device: number, busy_ns: number, busy_percent: number, kernel_ns: number, copy_ns: number,
 *     kernel_and_copy_ns: number, cpu_and_gpu_ns: number, all_three_ns: number,
 *   }[],
 *   kernels: DeviceWork[], copies: DeviceTransfer[], memsets: DeviceTransfer[],
 *   dropped: number, untimed: number, unplaced: number, late: number,
 * }} Gpu
 */

export {};
