// The tables of `spoor summary`. The layouts in the index say what their columns are.

function figuresSection({ duration, totals, lost, host, kernel, recorded }) {
  const counts = { processes: totals.processes, threads: totals.threads,
                   "system calls": totals.calls, failed: totals.errors,
                   "io_uring operations": totals.operations, "page faults": totals.faults,
                   "lost events": lost.events };
  const figure = (value, name) => element("div", {}, element("b", {}, value),
                                          element("span", { className: "muted" }, name));
  const notes = [recorded.omitted && `without ${recorded.omitted}`, host, kernel && `Linux ${kernel}`];
  return element(
    "section", { className: "wide figures" }, figure(formatDuration(duration), "elapsed"),
    ...Object.entries(counts).filter(([, count]) => count !== undefined)
      .map(([name, count]) => figure(formatCount(count), name)),
    element("div", { className: "origin muted" }, notes.filter(Boolean).join(" · ")));
}

function stateBar(row) {
  return element("div", { className: "bar" }, ...[...STATES.slice(1), STATES[0]].map(
    state => element("div", { style: `flex: ${row[state] ?? 0}; background: var(--${state})`,
                              title: `${state} ${formatDuration(row[state] ?? 0)}` })));
}

function sharesText(shares = {}) {
  return Object.entries(shares).sort((a, b) => b[1] - a[1]).slice(0, 3)
    .map(([name, time]) => `${name} ${formatDuration(time)}`).join(", ");
}

function treeLabel(line) {
  if (!("comm" in line)) return `${formatCount(line.count)} more threads`;
  const name = line.is_process ? line.comm : `{${line.comm}}`;
  const words = line.command?.match(/ .*/s)?.[0] ?? "";
  const failure = line.signal ? `[${line.signal}] ` : line.status ? `[exit ${line.status}] `
    : line.failures ? `[${line.failures} failed] ` : "";
  const number = line.count > 1 ? `${formatCount(line.count)} ×` : line.tid;
  return `${"  ".repeat(Math.min(line.depth, 12))}${number} ${failure}${name}${words}`;
}

function spanUseText(span) {
  const faults = `${span.faults} page faults ${span.fault_time ? formatDuration(span.fault_time) : ""}`;
  return [sharesText(span.in_calls), span.faults && faults].filter(Boolean).join("; ");
}

// As enum cell_type. `text` is given the value, the row and the summary.
const numeric = text => ({ className: "number", sorts: true, text });
const CELL_TYPES = [
  numeric(formatCount),
  numeric(formatDuration),
  { className: "number", isMoment: true,
    text: (time, row, summary) => formatDuration(time - summary.trace_start) },
  numeric(formatSize),
  numeric(percent => formatShare(percent, 100)),
  numeric(String),
  { className: "narrow", text: String },
  { className: "narrow", text: String },
  { className: "code", text: String },
  { className: "code", text: String },
  { className: "code", isTree: true, text: (_, row) => treeLabel(row) },
  { className: "narrow", text: (_, row) => stateBar(row) },
  { className: "", text: (_, row) => spanUseText(row) },
  { className: "", text: sharesText }];

function tableCell({ className, key, text }, row, summary, notes = "") {
  const content = key && !(key in row) ? "–" : text(row[key], row, summary);
  if (typeof content !== "string" || className === "number") return element("td", { className }, content);
  return element("td", { className, title: content + notes }, (content + notes).replaceAll("\n", "\\n"));
}

function tableSection(summary, layout, reveal) {
  const rows = summary[layout.key];
  const cells = layout.cells.map(cell => ({ ...CELL_TYPES[cell.type], ...cell }));
  const headed = cells.filter(
    cell => "heading" in cell && (!cell.isOptional || rows.some(row => row[cell.key])));
  const label = headed.find(cell => cell.className === "code");
  const others = headed.filter(cell => cell !== label);
  const bars = cells.filter(cell => cell.sizesBar);
  const weight = row => bars.reduce((sum, { key }) => sum + (row[key] ?? 0), 0);
  const heaviest = Math.max(...rows.map(weight));
  const ofEvents = headed.some(cell => cell.isMoment);
  const legend = label.isTree ? stateLegend(summary)
    : ofEvents ? ["Click one to see it in the timeline"] : [];
  let shown = label.isTree ? 14 : ofEvents ? 5 : 10;

  const labelCell = row => {
    const notes = cells.filter(({ note, key }) => note && key in row && !label.isTree)
      .map(({ note, key, text }) => note.replace("%", () => text(row[key], row, summary)));
    const cell = tableCell(label, row, summary, notes.join(""));
    if (bars.length) {
      cell.classList.add("share");
      cell.style.setProperty("--share", formatShare(weight(row), heaviest));
    }
    return cell;
  };
  const body = element("tbody");
  const more = element("button", {}, `${rows.length - shown} more`);
  const fill = () => {
    more.hidden = rows.length <= shown;
    body.replaceChildren(...rows.slice(0, shown).map(row => element(
      "tr", { className: ofEvents ? "link" : "", onclick: () => ofEvents ? reveal(row) : undefined },
      labelCell(row), ...others.map(cell => tableCell(cell, row, summary)))));
  };
  const sortBy = key => () => fill(rows.sort((a, b) => (b[key] ?? 0) - (a[key] ?? 0)));
  const headings = [label, ...others].map(({ className, heading, key, sorts }) => element(
    "th", sorts && !label.isTree ? { className: `${className} link`, title: "Sort", onclick: sortBy(key) }
      : { className }, heading));
  more.onclick = () => fill(shown = Infinity);
  fill();
  return element(
    "section", { className: label.isTree || ofEvents ? "wide" : "" },
    element("h2", {}, layout.title, element("span", { className: "legend" }, ...legend)),
    element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body), more);
}

// `reveal` is called with a slow event that is clicked.
function summarySections({ summary, layouts }, reveal) {
  return [figuresSection(summary), ...layouts.map(layout => tableSection(summary, layout, reveal))];
}
