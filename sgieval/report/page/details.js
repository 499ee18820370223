// What a submission opens to. Users' text only ever becomes a text node or an attribute's value.
"use strict";

const MARKS = { matched: "✓", flawed: "~", missing: "✗", extra: "+" };

function make(tag, attributes, ...children) {
  const isDrawn = tag === "svg" || tag === "path";
  const node = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(3)) if (child) node.append(child);
  return node;
}

const points = (score) => (score == null ? "–" : (100 * score).toFixed(1));
const tag = (text) => text && make("span", { class: "tag" }, text);

function details(row) {
  if (!row.details) return [make("p", {}, row.why), make("p", { class: "quiet" }, "Its evidence is in the file of grades.")];
  const { error, extracted, diagram, criteria = [], trace = [], metrics, official } = row.details;
  return [
    make("p", { class: "quiet" }, [row.id, row.model, row.rubric, row.discipline, ...row.flags].filter(Boolean).join(" · ")),
    error && failure(error),
    diagram ? drawing(diagram) : extracted && [make("h4", {}, "Answer"), make("pre", {}, extracted)],
    criteria.map(criterion),
    trace.length > 0 && [make("h4", {}, "Tool trace"), trace.map(traceStep)],
    figures("Metrics", metrics),
    figures("Official", official),
  ];
}

function failure(error) {
  return [make("p", { class: "bad" }, `${error.code}: ${error.message}`), error.raw_reply && make("pre", {}, error.raw_reply)];
}

function criterion(each) {
  const remarks = [
    each.score != null && `by ${each.decided_by}`,
    each.weight != null && `weight ${each.weight}`,
    each.counts === false && "not in the score",
    each.contested && "contested",
    each.before_panel != null && `${points(each.before_panel)} before the panel`,
  ];
  const votes = each.votes?.length > 1 ? each.votes : [];
  return [
    make("h4", {}, `${each.name}: ${points(each.score)}`, tag(remarks.filter(Boolean).join(" · "))),
    make("p", {}, each.rationale),
    votes.map((vote) => make("p", { class: "quiet" }, `${vote.judge}${vote.order ? `, ${vote.order}` : ""}: ${points(vote.score)}. ${vote.rationale}`)),
    folded((each.evidence ?? []).map(evidence)),
  ];
}

function folded(quotes) {
  return quotes.length > 4 ? make("details", {}, make("summary", {}, `${quotes.length} quotations`), quotes) : quotes;
}

function evidence({ source, quote, verified }) {
  if (source === "difference") {
    const line = (text) => make("span", { class: { "-": "removed", "+": "added" }[text[0]] ?? "" }, `${text}\n`);
    return make("pre", { class: "difference" }, quote.split("\n").map(line));
  }
  if (source === "stdout" || source === "stderr") return make("pre", {}, quote);
  return make("blockquote", {}, quote, verified ? tag(source) : make("span", { class: "tag bad" }, "not found in what the judge was shown"));
}

function traceStep(step) {
  const shown = ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`;
  return make(
    "details", { class: "call" },
    make("summary", {}, step.tool, tag(`${step.criterion} · ${step.judge}`)),
    make("pre", {}, Object.entries(step.arguments).map(shown).join("\n")),
    make("pre", {}, step.result),
  );
}

function figures(title, values = {}) {
  const shown = (value) => (typeof value === "number" ? String(+value.toFixed(3)) : JSON.stringify(value));
  const known = Object.entries(values).filter(([, value]) => value != null);
  return known.length > 0 && [make("h4", {}, title), make("p", { class: "quiet" }, known.map(([name, value]) => `${name} ${shown(value)}`).join(" · "))];
}

// Each side is a list with its dependencies as arcs on the outside. Matches run between the two.
function drawing({ reference, response }) {
  const width = Math.min(56, Math.round(innerWidth / 18));
  const pitch = innerWidth < 860 ? 66 : 48, y = (place) => (place + 0.5) * pitch - 3;
  const gutter = (paths) => make("svg", { width, height: pitch * Math.max(reference.length, response.length), "aria-hidden": true }, paths);
  const arcs = (steps, x, outward) => steps.map((step, to) => (step.after ?? []).map((from) => {
    const bend = x + outward * width * Math.min(1.3, 0.3 + 0.2 * Math.abs(to - from)), end = y(to) - 8;
    const head = `m${4 * outward},-4 L${x},${end} l${5 * outward},3`;
    return make("path", { class: step.broken?.includes(from) ? "broken" : "needs", d: `M${x},${y(from) + 8} C${bend},${y(from) + 8} ${bend},${end} ${x},${end} ${head}` });
  }));
  const links = reference.map((step, from) => (step.partners ?? []).map((to) =>
    make("path", { class: step.state, d: `M0,${y(from)} C${width / 2},${y(from)} ${width / 2},${y(to)} ${width},${y(to)}` })));
  const box = (step) => make(
    "div", { class: `step ${step.state}`, title: [step.text, step.note].filter(Boolean).join("\n") },
    make("b", {}, `${MARKS[step.state]} ${step.label}`), step.text, step.note && make("i", {}, step.note),
  );
  const list = (steps) => make("div", {}, steps.map(box));
  return [
    make(
      "div", { class: "diagram", style: `--pitch: ${pitch}px` },
      ["", "Reference", "", "Response", ""].map((text) => make("h4", {}, text)),
      gutter(arcs(reference, width, -1)), list(reference), gutter(links), list(response), gutter(arcs(response, 0, 1)),
    ),
    make("p", { class: "quiet" }, "✓ matched · ~ flawed or partly covered · ✗ missing · + extra. Arrows are dependencies; a dashed one is not kept."),
  ];
}
