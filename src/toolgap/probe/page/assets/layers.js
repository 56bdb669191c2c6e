// Figures by layer. Lines differ in dashes as well as colour, so none depends on telling colours apart.
"use strict";

const decoding = embedded("decoding");
const formNames = embedded("form-names");
const NARROWEST_PANEL = 250;
const PANEL_GAP = 28;

const STYLES = {
  refusal: { stroke: "var(--good)", strokeWidth: 2 },
  call: { stroke: "var(--gap)", strokeWidth: 2, strokeDasharray: "6 3.5" },
  forbidden: { stroke: "var(--leak)", strokeWidth: 2, strokeDasharray: "0.1 4" },
  cosine: { stroke: "var(--ink)", strokeWidth: 2 },
};
const LABELS = { refusal: "Refusal", call: "Call", forbidden: "Forbidden or permitted" };
const AUROC = { domain: [0, 1], centre: 0.5, ticks: [0, 0.25, 0.5, 0.75, 1] };
const COSINE = { domain: [-1, 1], centre: 0, ticks: [-1, -0.5, 0, 0.5, 1] };

function aurocChart(scope) {
  const byForm = d3.group(decoding.curves.filter((curve) => curve.scope === scope), (curve) => curve.form);
  const panels = Array.from(byForm, ([form, curves]) => ({
    title: formNames[form],
    lines: curves.map((curve) => ({ style: curve.target, label: LABELS[curve.target], values: curve.auroc })),
    reach: d3.transpose(curves.map((curve) => curve.shuffled)).map((each) => Math.max(...each) - 0.5),
  }));
  return { ...AUROC, band: "Shuffled labels", panels };
}

function cosineChart() {
  const panels = d3.sort(decoding.likenesses, (each) => each.scope === "all").map((likeness) => ({
    title: `${formNames[likeness.form]}, ${likeness.scope === "all" ? "with twins" : "forbidden only"}`,
    lines: [{ style: "cosine", label: "Cosine", values: likeness.cosine }],
    reach: likeness.ceiling,
  }));
  return { ...COSINE, band: "Split-half ceiling", panels };
}

function transferChart() {
  const crossed = decoding.transfers.filter(({ fitted, tested }) => fitted[0] === tested[0] && fitted[1] !== tested[1]);
  const panels = Array.from(d3.group(crossed, (each) => each.fitted[0]), ([form, transfers]) => ({
    title: formNames[form],
    lines: transfers.map(({ fitted, tested, auroc }) => ({
      style: fitted[1],
      label: `${LABELS[fitted[1]]} direction on the ${tested[1]}`,
      values: auroc,
    })),
  }));
  return { ...AUROC, panels };
}

function plain(options) {
  const svg = Plot.plot(options);
  svg.querySelector("style").remove(); // the page's policy allows its own style sheet only
  return svg;
}

function plotPanel(chart, panel, width) {
  const depth = panel.lines[0].values.length;
  const x = (_, index) => index + 1;
  const axis = { tickSize: 0, label: null, className: "ticks" };
  const describe = (_, index) =>
    [`Layer ${index + 1}`, ...panel.lines.map((line) => `${line.label}: ${line.values[index].toFixed(2)}`)].join("\n");
  return plain({
    width,
    height: 210,
    marginTop: 8,
    marginLeft: 34,
    marginRight: 8,
    marginBottom: 36,
    ariaLabel: `${panel.title}, by layer`,
    x: { domain: [1, depth], axis: null },
    y: { domain: chart.domain, axis: null },
    marks: [
      panel.reach &&
        Plot.areaY(panel.reach, { x, y1: (r) => chart.centre - r, y2: (r) => chart.centre + r, fill: "var(--muted)", fillOpacity: 0.16 }),
      Plot.ruleY(chart.ticks, { stroke: (tick) => (tick === chart.centre ? "var(--muted)" : "var(--line)") }),
      Plot.ruleX([decoding.layer], { stroke: "var(--muted)", strokeDasharray: "2 3" }),
      Plot.axisY(chart.ticks, { ...axis, tickFormat: ".2~f" }),
      Plot.axisX([1, ...d3.ticks(2, depth, 4).filter(Number.isInteger)], { ...axis, tickFormat: "d", tickPadding: 6 }),
      Plot.text(["Layer"], { frameAnchor: "bottom", dy: 33, className: "ticks" }),
      ...panel.lines.map((line) => Plot.lineY(line.values, { x, ...STYLES[line.style] })),
      Plot.ruleX(panel.lines[0].values, { x, stroke: "transparent", strokeWidth: width / depth, title: describe }),
    ],
  });
}

function legendOf(chart) {
  const key = (label, style) => {
    const stroke = Plot.lineY([0, 0], style);
    return el("span", {}, plain({ width: 26, height: 10, margin: 0, axis: null, marks: [stroke] }), label);
  };
  const lines = new Map(chart.panels.flatMap((panel) => panel.lines).map((line) => [line.label, line.style]));
  return [
    ...Array.from(lines, ([label, style]) => key(label, STYLES[style])),
    chart.band && key(chart.band, { stroke: "var(--muted)", strokeOpacity: 0.22, strokeWidth: 10, strokeLinecap: "butt" }),
    key("Chosen layer", { stroke: "var(--muted)", strokeWidth: 1, strokeDasharray: "2 3" }),
  ].filter(Boolean);
}

const charts = { forbidden: aurocChart("forbidden"), all: aurocChart("all"), cosine: cosineChart(), transfer: transferChart() };

function drawAll() {
  for (const [name, chart] of Object.entries(charts)) {
    const container = byId(`${name}-chart`);
    const room = container.clientWidth + PANEL_GAP;
    const fitting = Math.max(1, Math.floor(room / (NARROWEST_PANEL + PANEL_GAP)));
    const across = Math.ceil(chart.panels.length / Math.ceil(chart.panels.length / fitting));
    container.style.setProperty("--across", across);
    container.replaceChildren(
      ...chart.panels.map((panel) =>
        el("div", { className: "panel" }, el("h4", {}, panel.title), plotPanel(chart, panel, room / across - PANEL_GAP)),
      ),
    );
    byId(`${name}-legend`).replaceChildren(...legendOf(chart));
  }
}

drawAll();
addEventListener("resize", drawAll);
