// The timeline's zooming, selection and search.

const SHORTEST_VIEW = 100;
const REACH = 4; // of a click, in pixels

class Timeline {
  constructor(trace) {
    this.trace = trace;
    this.layout = layOut(trace);
    this.canvas = byId("tracks");
    this.scroller = byId("scroller");
    this.labels = new Map();
    this.labelsDone = Promise.resolve();
    this.found = [];
    const { start, trace_start: traceStart, duration } = trace.summary;
    const margin = Math.max(duration / 200, SHORTEST_VIEW);
    this.from = this.first = Math.max(0, start - traceStart) - margin;
    this.until = this.last = this.first + duration + 2 * margin;
    byId("legend").append(...stateLegend(trace.summary));
    this.listenToPointer();
    this.listenToControls();
    new ResizeObserver(() => this.redraw()).observe(this.scroller);
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.scroller;
    if (width <= GUTTER) return;
    byId("spacer").style.height = `${Math.max(0, this.layout.height + AXIS_HEIGHT - height)}px`;
    this.painter = new Painter(this, prepareCanvas(this.canvas, width, height), width, height);
    this.painter.paint(this.layout);
  }

  redraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  // The item's text; until that has been unpacked, its name.
  labelOf(item) {
    if (!this.labels.has(item)) {
      this.labels.set(item, this.trace.nameOf(item));
      this.labelsDone = this.labelsDone.then(async () => {
        this.labels.set(item, await this.trace.textOf(item));
        this.redraw();
      });
    }
    return this.labels.get(item);
  }

  show(from, length) {
    length = Math.min(Math.max(length, SHORTEST_VIEW), this.last - this.first);
    this.from = Math.min(Math.max(from, this.first), this.last - length);
    this.until = this.from + length;
    this.redraw();
  }

  zoom(factor, centre = (this.from + this.until) / 2) {
    const length = this.until - this.from;
    factor = Math.max(factor, SHORTEST_VIEW / length);
    this.show(centre - (centre - this.from) * factor, length * factor);
  }

  move(fraction) {
    this.show(this.from + fraction * (this.until - this.from), this.until - this.from);
  }

  itemAt({ offsetX: x, offsetY }) {
    const { start, end } = this.trace;
    const { tracks } = this.layout;
    const y = offsetY - this.painter.shift;
    const track = tracks[firstWhere(0, tracks.length, i => tracks[i].bottom > y)];
    const row = track?.rows.find(({ top, height }) => y >= top && y <= top + height);
    if (!row || x < GUTTER || offsetY < AXIS_HEIGHT) return null;
    const time = this.painter.timeAt(x);
    const next = firstWhere(0, row.items.length, i => end[row.items[i]] >= time);
    if (row.kind === COUNTER) return next ? { row, item: row.items[next - 1] } : null;
    const distance = item => Math.max(0, start[item] - time, time - end[item]);
    const [item] = row.items.slice(Math.max(0, next - 1), next + 1)
      .sort((a, b) => distance(a) - distance(b));
    return distance(item) * this.painter.scale <= REACH ? { row, item } : null;
  }

  describe(item) {
    const { trace } = this;
    const duration = trace.end[item] - trace.start[item];
    const amount = trace.kind(item) === COUNTER ? `= ${trace.detail[item]}`
      : duration ? formatDuration(duration) : "";
    return `${trace.nameOf(item)} ${amount}`;
  }

  async select(selection) {
    const { trace } = this;
    const { item } = this.selection = selection;
    const { comm, tid } = trace.tracks[trace.track[item]];
    this.redraw();
    const [text, stack] = await Promise.all([trace.textOf(item), trace.stackOf(item)]);
    if (this.selection !== selection) return;
    byId("details").replaceChildren(
      element("p", {}, element("b", {}, this.describe(item)),
              element("span", { className: "muted" },
                      `at ${formatMoment(trace.start[item])} in ${comm}/${tid}`)),
      element("pre", {}, text),
      element("pre", { className: "muted" }, stack.join(" ← ")));
  }

  // Selects the item, and brings it into view at a size that can be read.
  reveal(item) {
    const { trace, scroller } = this;
    const track = trace.tracks[trace.track[item]];
    const row = track.rows.find(({ kind, items }) => kind === trace.kind(item) && items.includes(item));
    const duration = trace.end[item] - trace.start[item];
    const length = duration ? 3 * duration : Math.min(this.until - this.from, 1e7);
    const top = (row ?? track).top;
    this.show(trace.start[item] + duration / 2 - length / 2, length);
    this.draw();
    if (top < scroller.scrollTop || top > scroller.scrollTop + scroller.clientHeight - 3 * AXIS_HEIGHT)
      scroller.scrollTop = top - scroller.clientHeight / 3;
    return this.select({ row, item });
  }

  // Takes one of the summary's slow events.
  revealEvent({ time, duration, pid }) {
    const { trace } = this;
    const start = time - trace.summary.trace_start;
    const item = trace.start.findIndex(
      (at, i) => Math.abs(at - start) < 16 && trace.end[i] - at === duration &&
        trace.kind(i) !== STATE && trace.tracks[trace.track[i]].pid === pid);
    if (item >= 0) this.reveal(item);
  }

  async search(words) {
    const isStale = () => words !== byId("search").value;
    byId("matches").textContent = words && "searching…";
    const found = words ? await this.trace.search(words, isStale) : [];
    if (!found) return;
    Object.assign(this, { found, position: -1, matched: words && new Uint8Array(this.trace.count) });
    for (const item of found) this.matched[item] = 1;
    for (const track of this.layout.tracks) track.rows.forEach(row => delete row.matches);
    byId("matches").textContent = words && `${formatCount(found.length)} found`;
    this.redraw();
  }

  async step(distance) {
    await this.searchDone;
    const count = this.found.length;
    if (!count) return;
    this.position = (Math.max(this.position + distance, -1) + count) % count;
    byId("matches").textContent = `${formatCount(this.position + 1)} of ${formatCount(count)}`;
    await this.reveal(this.found[this.position]);
  }

  drag(event) {
    const { x, y, from, length, scrollTop } = this.grip;
    this.grip.moved ||= Math.hypot(event.clientX - x, event.clientY - y) > REACH;
    if (!this.grip.moved) return;
    this.show(from - (event.clientX - x) / this.painter.scale, length);
    this.scroller.scrollTop = scrollTop - (event.clientY - y);
  }

  hover(event) {
    const found = !this.grip && this.itemAt(event);
    this.canvas.style.cursor = this.grip ? "grabbing" : found ? "pointer" : "";
    this.pointerTime = this.painter.timeAt(Math.max(event.offsetX, GUTTER));
    showTooltip(event, found && this.describe(found.item));
  }

  listenToPointer() {
    const { canvas } = this;
    canvas.onpointerdown = event => {
      canvas.setPointerCapture(event.pointerId);
      this.grip = { x: event.clientX, y: event.clientY, from: this.from,
                    length: this.until - this.from, scrollTop: this.scroller.scrollTop };
    };
    canvas.onpointermove = event => {
      if (this.grip) this.drag(event);
      this.hover(event);
    };
    canvas.onpointerup = event => {
      const found = !this.grip?.moved && this.itemAt(event);
      this.grip = null;
      if (found) this.select(found);
    };
    canvas.onpointerleave = event => {
      this.grip = this.pointerTime = undefined;
      showTooltip(event, null);
    };
    canvas.ondblclick = event => this.itemAt(event) && this.reveal(this.itemAt(event).item);
    canvas.addEventListener("wheel", event => {
      if (event.offsetX < GUTTER) return;
      const pixels = event.deltaMode ? 30 : 1;
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.move(event.deltaX * pixels / 1000);
      else this.zoom(Math.exp(event.deltaY * pixels / 300), this.painter.timeAt(event.offsetX));
    }, { passive: false });
  }

  listenToControls() {
    const keys = {
      w: () => this.zoom(0.7, this.pointerTime), s: () => this.zoom(1 / 0.7, this.pointerTime),
      a: () => this.move(-0.15), d: () => this.move(0.15), 0: () => this.show(this.first, Infinity),
      "/": () => byId("search").focus(),
    };
    addEventListener("keydown", event => {
      if (byId("timeline-view").hidden || event.target.matches("input") || event.ctrlKey ||
          event.metaKey || !Object.hasOwn(keys, event.key)) return;
      event.preventDefault();
      keys[event.key]();
    });
    this.scroller.onscroll = () => this.redraw();
    byId("zoom-in").onclick = () => this.zoom(0.5);
    byId("zoom-out").onclick = () => this.zoom(2);
    byId("zoom-all").onclick = keys[0];
    byId("next").onclick = () => this.step(1);
    byId("previous").onclick = () => this.step(-1);
    byId("search").oninput = event => { this.searchDone = this.search(event.target.value); };
    byId("search").onkeydown = event => {
      if (event.key === "Enter") this.step(event.shiftKey ? -1 : 1);
    };
  }
}
