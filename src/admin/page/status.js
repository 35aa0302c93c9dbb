// What the page shows, and the polling that keeps it live.

import { chart } from "./chart.js";
import { table } from "./table.js";
import { NOTHING, clock, duration, element, number, percent, size, update } from "./text.js";

const POLL_EVERY = 2000;
const PATIENCE = 10000;
const CLASSES = ["browser", "tool", "fetcher", "crawler"];
const VERDICTS = ["passed", "held", "refused", "blocked"];
const TONES = {
  healthy: "good", overloaded: "warn", failing: "bad", down: "bad",
  verified: "good", impostor: "bad", refused: "warn", blocked: "bad", fresh: "good",
};

const capital = (word) => word[0].toUpperCase() + word.slice(1);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const muted = (text) => element("span", { class: "muted" }, text);
const pill = (word, tone = TONES[word] ?? "plain") => element("span", { class: `pill ${tone}` }, word);
const clipped = (text, kind = "", title = text) => element("span", { class: `clip ${kind}`, title }, text);
const count = (value) => (value ? number(value) : muted(NOTHING));
const figure = (title, key, show = count, hint) => ({ title, kind: "num", value: (row) => row[key], show, hint });

function originTime(seconds, _, rows) {
  const share = seconds / (Math.max(...rows.map((row) => row.origin_seconds)) || 1);
  const meter = element("span", { class: "meter" }, element("i", { style: { width: `${Math.round(share * 100)}%` } }));
  return element("span", {}, seconds ? duration(seconds) : muted(NOTHING), meter);
}

function stack(id, key, names, least, quiet) {
  // A flood of scrapers that claim to be browsers is counted with them.
  const title = (name) => (name === "browser" ? "Browser or lookalike" : capital(name));
  const series = names.map((name) => ({ name: title(name), color: name, value: (point) => point[key][name] }));
  return chart(id, { series, stacked: true, format: number, least, quiet });
}

const charts = [
  chart("latency", {
    series: [
      { name: "Median", color: "blue", value: (point) => point.visitor_p50 },
      { name: "95th percentile", color: "violet", value: (point) => point.visitor_p95 },
    ],
    format: duration,
    least: 0.01,
    quiet: "No visitors in this time",
  }),
  stack("origin-time", "origin_time", CLASSES, 0.02, "No work in this time"),
  stack("verdicts", "requests", VERDICTS, 2, "No requests in this time"),
  stack("overload", "shed", CLASSES, 2, "No overload in this time"),
];

const tables = {
  crawlers: table("crawlers", {
    sortBy: "Origin time",
    limit: 10,
    empty: "No crawler has come yet.",
    columns: [
      { title: "Name", value: (row) => row.name, show: (name, row) => clipped(name, "toned", `Last seen ${clock(row.last_seen)}`) },
      { title: "Category", kind: "minor", value: (row) => row.category, show: muted },
      { title: "Trust", value: (row) => (row.listed ? row.trust : "unlisted"), show: (trust) => pill(trust) },
      figure("Origin time", "origin_seconds", originTime),
      figure("Per minute", "per_minute"),
      figure("Pause", "pause", (pause) => (pause ? duration(pause) : muted(NOTHING)), "The gap that it must keep now"),
      ...VERDICTS.map((verdict) => figure(capital(verdict), verdict)),
      figure("Violations", "violations", (value) => (value ? element("span", { class: "toned bad" }, number(value)) : count(0)),
        "Requests for paths that robots.txt disallows"),
      figure("Sent", "bytes", size),
    ],
  }),
  routes: table("routes", {
    sortBy: "Origin time",
    limit: 7,
    empty: "No origin has answered yet.",
    columns: [
      { title: "Route", value: (row) => row.route, show: (route) => clipped(route, "code") },
      figure("Origin time", "origin_seconds", originTime),
      figure("Requests", "requests"),
      figure("Unloaded", "unloaded", (value) => duration(value || null), "Its response time while the origin is quiet"),
    ],
  }),
  origins: table("origins", {
    limit: 4,
    empty: "",
    columns: [
      { title: "Origin", value: (row) => row.url, show: (url) => clipped(url) },
      { title: "Health", value: (row) => row.health, show: (health) => pill(health) },
      figure("Median", "p50", duration),
      figure("Failed", "failed", percent, "Requests that got a 5xx status or no answer"),
      figure("At work", "in_flight", (value, row) => (row.health === "overloaded" ? `${value} (limit ${row.limit})` : number(value))),
      figure("Queued", "queued"),
    ],
  }),
  robots: table("robots", {
    limit: 4,
    empty: "None has been needed yet.",
    columns: [
      { title: "Site", value: (row) => row.name, show: (name, row) => element("a", { href: `api/robots/${row.id}` }, clipped(name)) },
      { title: "State", value: robotsState, show: (state) => pill(state) },
      figure("Rules", "rules"),
      figure("Size", "bytes", size),
      figure("Age", "age", duration),
    ],
  }),
  refusals: table("refusals", {
    empty: "Nobody has been turned away.",
    columns: [
      { title: "Who", value: (row) => row.crawler ?? row.category, show: (who, row) => clipped(who, "toned", row.user_agent) },
      { title: "Verdict", value: (row) => row.verdict, show: (it, row) => (row.mode === "observe" ? pill(`would be ${it}`, "info") : pill(it)) },
      { title: "Reason", value: (row) => (row.reason === "rule" ? `rule: ${row.rule}` : row.reason), show: (reason) => clipped(reason) },
      { title: "Request", kind: "wide", value: (row) => row.host + row.target, show: (request) => clipped(request, "code") },
      { title: "Address", value: (row) => row.client, show: (address) => clipped(address, "code") },
      figure("Time", "time", (time) => muted(clock(time))),
    ],
  }),
};

function robotsState({ age, failing, status, stale }) {
  if (age === null) return "local file";
  if (failing) return "failing";
  if (status !== 200) return status < 400 ? "redirect" : `none (${status})`;
  return stale ? "stale" : "fresh";
}

function tiles({ origins, last_minute: minute, connections, held, observed_sites, sites }) {
  const tile = (title, value, note, tone = "") =>
    element("div", { class: `tile ${tone}` }, element("span", {}, title), element("strong", {}, value), element("span", {}, note));
  const [worst] = origins;
  const work = sum(Object.values(minute.origin_time));
  const requests = sum(Object.values(minute.requests));
  const turnedAway = minute.requests.refused + minute.requests.blocked;
  const originNote = origins.length > 1 ? worst.url : worst.p50 === null ? "no recent answer" : `answers in ${duration(worst.p50)}`;
  return [
    tile(origins.length > 1 ? "Least healthy origin" : "Origin", capital(worst.health), originNote, TONES[worst.health]),
    tile("Visitors' latency", duration(minute.visitor_p50),
      minute.visitor_p95 === null ? "no recent visitor" : `95% within ${duration(minute.visitor_p95)}`),
    tile("Requests", `${number(requests)}/s`, `${number(connections)} connected, ${number(held)} held`),
    tile("Crawlers' share", work ? percent(minute.origin_time.crawler / work) : NOTHING, "of origin time"),
    tile(observed_sites === sites ? "Would be turned away" : "Turned away", requests ? percent(turnedAway / requests) : NOTHING,
      "of recent requests"),
  ];
}

function mode({ sites, observed_sites }) {
  if (observed_sites === 0) return pill("enforcing", "good");
  return pill(observed_sites === sites ? "observing: nothing is held or refused" : `observing ${observed_sites} of ${sites} sites`, "info");
}

/** Words between backquotes are config keys and commands. */
function notice(message, tone) {
  const parts = message.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
  return element("p", { class: `notice ${tone}` }, ...parts);
}

const show = (id, children) => update(document.getElementById(id), children);

function render(status) {
  show("mode", [mode(status)]);
  show("about", [element("span", {}, `version ${status.version} · up ${duration(status.time - status.started || 1)}`)]);
  show("notices", status.warnings.map((warning) => notice(warning.message, "warn")));
  show("tiles", tiles(status));
  charts.forEach((draw) => draw(status.history));
  Object.entries(tables).forEach(([key, draw]) => draw(status[key]));
}

async function load() {
  // fetch() refuses a URL that inherits a password from the page's.
  const url = new URL("api/status", location.origin + location.pathname);
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE) });
  if (!response.ok) throw new Error(`status ${response.status}`);
  return response.json();
}

async function refresh() {
  const status = await load().catch((error) => {
    show("notices", [notice(`crawlgate does not answer (${error.message}), so these figures are old.`, "bad")]);
  });
  document.body.classList.toggle("offline", !status);
  if (status) render(status);
}

async function poll(isFirst) {
  try {
    if (isFirst || !document.hidden) await refresh();
  } finally {
    setTimeout(poll, POLL_EVERY);
  }
}

poll(true);
