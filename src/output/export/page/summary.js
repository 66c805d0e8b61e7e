// The tables of `spoor summary`.

const ROWS_AT_FIRST = 10;

function numberColumn(title, key, format) {
  return { title, key, className: "number", of: row => key in row ? format(row[key]) : "–" };
}

const timeColumn = (title, key = title) => numberColumn(title, key, formatDuration);
const countColumn = (title, key = title) => numberColumn(title, key, formatCount);
const percentileColumns = ["p50", "p99", "max"].map(key => timeColumn(key));

// `weight` sizes a bar behind the name.
const nameColumn = (title, weight, of = row => row.name) => ({ title, className: "code", weight, of });

function tableCell(column, row, heaviest) {
  const content = column.of(row);
  const cell = element("td", { className: column.className ?? "" },
                       typeof content === "string" ? content.replaceAll("\n", "\\n") : content);
  if (typeof content === "string" && column.className !== "number") cell.title = content;
  if (column.weight) {
    cell.classList.add("share");
    cell.style.setProperty("--share", formatShare(column.weight(row), heaviest));
  }
  return cell;
}

function tableSection(title, rows, columns, options = {}) {
  if (!rows?.length) return "";
  let { shown = ROWS_AT_FIRST } = options;
  const { wide, legend = [], choose, keepsOrder } = options;
  const heaviest = Math.max(...rows.map(columns[0].weight ?? (() => 0)));
  const body = element("tbody");
  const more = element("button", {}, `${rows.length - shown} more`);
  const fill = () => {
    more.hidden = rows.length <= shown;
    body.replaceChildren(...rows.slice(0, shown).map(row => element(
      "tr", { className: choose ? "link" : "", onclick: () => choose?.(row) },
      ...columns.map(column => tableCell(column, row, heaviest)))));
  };
  const sortBy = key => () => fill(rows.sort((a, b) => (b[key] ?? 0) - (a[key] ?? 0)));
  const headings = columns.map(({ className = "", title, key }) => element(
    "th", key && !keepsOrder ? { className: `${className} link`, title: "Sort", onclick: sortBy(key) }
      : { className }, title));
  more.onclick = () => fill(shown = Infinity);
  fill();
  return element(
    "section", { className: wide ? "wide" : "" },
    element("h2", {}, title, element("span", { className: "legend" }, ...legend)),
    element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body), more);
}

function figuresSection({ duration, totals, lost, host, kernel, recorded }) {
  const counts = { processes: totals.processes, threads: totals.threads,
                   "system calls": totals.calls, failed: totals.errors,
                   "io_uring operations": totals.operations, "page faults": totals.faults,
                   "lost events": lost.events };
  const figure = (value, name) => element("div", {}, element("b", {}, value),
                                          element("span", { className: "muted" }, name));
  const missing = [{ none: "system calls", some: "some system calls" }[recorded.calls],
                   !recorded.scheduling && "scheduling", !recorded.faults && "page faults"];
  const notes = [missing.some(Boolean) && `without ${missing.filter(Boolean).join(", ")}`, host,
                 kernel && `Linux ${kernel}`];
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

function stateColumns(rows) {
  return [{ title: "", className: "narrow", of: stateBar }, timeColumn("running"),
          timeColumn("CPU wait", "waiting"), timeColumn("blocked"),
          ...rows.some(row => row.unknown) ? [timeColumn("unknown")] : []];
}

function treeSection({ tree, recorded }) {
  const columns = [nameColumn("process or {thread}", null, treeLabel), timeColumn("lifetime")];
  if (recorded.scheduling)
    columns.push(...stateColumns(tree), { title: "blocked in", of: row => sharesText(row.blocked_in) });
  else if (recorded.calls !== "none")
    columns.push({ title: "time in calls", of: row => sharesText(row.in_calls) });
  return tableSection("Where the time went", tree, columns,
                      { wide: true, keepsOrder: true, shown: 14,
                        legend: stateLegend({ recorded, tree }) });
}

function spanUseText(span) {
  const faults = `${span.faults} page faults ${span.fault_time ? formatDuration(span.fault_time) : ""}`;
  return [sharesText(span.in_calls), span.faults && faults].filter(Boolean).join("; ");
}

function slowSections(summary, choose) {
  const place = [
    timeColumn("took", "duration"),
    { title: "at", className: "number", of: row => formatDuration(row.time - summary.trace_start) },
    { title: "thread", className: "narrow", of: row => `${row.comm}/${row.tid}` }];
  const spans = summary.slowest_spans;
  const options = { wide: true, choose, shown: 5, legend: ["Click one to see it in the timeline"] };
  return [
    tableSection("Slowest spans", spans,
                 [nameColumn("name"), ...place, ...summary.recorded.scheduling ? stateColumns(spans) : [],
                  { title: "in calls and faults", of: spanUseText }], options),
    tableSection("Slowest events", summary.slowest,
                 [nameColumn("event", row => row.duration, row => row.text), ...place], options)];
}

function fileName({ name, writer, reader, at_least: atLeast }) {
  return name + (writer && reader ? ` ${writer} → ${reader}` : "") + (atLeast ? " (at least)" : "");
}

// `choose` is called with a slow event that is clicked.
function summarySections(summary, choose) {
  const byTotal = row => row.total ?? 0;
  const byCount = row => row.count;
  const eventName = row => row.name + ("last" in row ? ` (${row.min} to ${row.max})` : "");
  return [
    figuresSection(summary),
    treeSection(summary),
    tableSection("Calls by total time", summary.calls,
                 [nameColumn("call", byTotal), timeColumn("total"), countColumn("count"),
                  countColumn("errors"), ...percentileColumns]),
    tableSection("Busiest files and sockets", summary.files,
                 [nameColumn("file", row => row.time, fileName),
                  timeColumn("time"), countColumn("calls"), numberColumn("read", "read", formatSize),
                  numberColumn("written", "written", formatSize)]),
    tableSection("Spans", summary.spans,
                 [nameColumn("name", byTotal), timeColumn("total"), countColumn("count"),
                  ...percentileColumns]),
    tableSection("Where the samples fell", summary.functions,
                 [nameColumn("function", byCount), countColumn("samples", "count")]),
    ...slowSections(summary, choose),
    tableSection("Commonest errors", summary.errors,
                 [nameColumn("example", byCount, row => row.example),
                  { title: "error", className: "narrow", of: row => row.error }, countColumn("count")]),
    tableSection("Page faults", summary.faults,
                 [nameColumn("file or region", row => row.minor + row.major), timeColumn("time"),
                  countColumn("minor"), countColumn("major")]),
    tableSection("Other events", summary.events,
                 [nameColumn("name", byCount, eventName),
                  { title: "kind", className: "narrow", of: row => row.kind }, countColumn("count")])];
}
