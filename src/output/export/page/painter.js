// Draws one picture of the timeline. It looks at about one item a pixel, however many there are.

const GUTTER = 168;
const AXIS_HEIGHT = 24;
const ARROW_LIMIT = 60;
const GOLDEN_RATIO = 1.618034;
const LABEL_INK = "#1d2330";

// Gives each name a colour when it is first drawn, as unlike the last few as its hues allow.
class Palette {
  constructor(firstHue, hues) {
    Object.assign(this, { firstHue, hues, colours: new Map() });
  }

  of(name) {
    const { colours } = this;
    if (!colours.has(name)) {
      const hue = this.firstHue + this.hues * (colours.size * GOLDEN_RATIO % 1);
      colours.set(name, `hsl(${hue} 64% ${colours.size % 2 ? 73 : 79}%)`);
    }
    return colours.get(name);
  }
}

const SPAN_COLOURS = new Palette(40, 115);
const CALL_COLOURS = new Palette(190, 110);

class Painter {
  constructor(timeline, context, width, height) {
    Object.assign(this, { timeline, context, width, height, trace: timeline.trace, theme: readTheme() });
    this.from = timeline.from;
    this.scale = (width - GUTTER) / (timeline.until - timeline.from);
    this.shift = AXIS_HEIGHT - timeline.scroller.scrollTop;
  }

  x(time) {
    return Math.max(GUTTER - 2, Math.min(this.width + 2, GUTTER + (time - this.from) * this.scale));
  }

  timeAt(x) {
    return this.from + (x - GUTTER) / this.scale;
  }

  fill(colour, ...rectangle) {
    if (this.colour !== colour) this.context.fillStyle = this.colour = colour;
    this.context.fillRect(...rectangle);
  }

  write(text, colour, x, y, width) {
    this.context.fillStyle = this.colour = colour;
    drawLabel(this.context, text, x, y, width);
  }

  colourOf(item) {
    const { trace, theme } = this;
    const kind = trace.kind(item);
    if (kind === STATE) return theme[STATES[trace.detail[item]]];
    if (trace.flags[item] & FAILED) return kind === INSTANT ? theme.failed : "#f5a3a3";
    if (kind === FAULT) return theme.fault;
    if (kind === INSTANT) return trace.flags[item] & MESSAGE ? theme.accent : theme.muted;
    return (kind === SPAN ? SPAN_COLOURS : CALL_COLOURS).of(trace.name[item]);
  }

  // Calls `visit` for the items in view, skipping those that end in a pixel that has one already.
  forVisible(items, visit) {
    const { start, end } = this.trace;
    const until = this.timeAt(this.width);
    let i = firstWhere(0, items.length, at => end[items[at]] >= this.from);
    while (i < items.length && start[items[i]] <= until) {
      const right = this.x(end[items[i]]);
      const edge = this.timeAt(Math.floor(right) + 1);
      visit(items[i], this.x(start[items[i]]), right, i);
      i = firstWhere(i + 1, items.length, at => end[items[at]] >= edge);
    }
  }

  paintInstant(item, x, top, height) {
    const { context } = this;
    context.fillStyle = this.colour = this.colourOf(item);
    context.beginPath();
    context.moveTo(x, top + 1);
    context.lineTo(x + 4, top + height);
    context.lineTo(x - 4, top + height);
    context.fill();
  }

  paintItems(row, items) {
    const top = row.top + this.shift;
    this.forVisible(items, (item, left, right) => {
      if (row.kind === INSTANT) return this.paintInstant(item, left, top, row.height);
      const x = Math.floor(left);
      const width = Math.max(1, Math.floor(right) - x - (row.kind !== STATE && right - left > 4));
      this.fill(this.colourOf(item), x, top, width, row.height);
      if (row.height > 12 && width > 26) {
        const label = width > 150 ? this.timeline.labelOf(item) : this.trace.nameOf(item);
        this.write(label, LABEL_INK, Math.max(x, GUTTER) + 4, top + row.height / 2 + 1, width - 8);
      }
    });
  }

  // Each value holds until the next. Of those in one pixel, the greatest is shown.
  paintCounter(row) {
    const { end, detail } = this.trace;
    const { items } = row;
    const bottom = row.top + this.shift + row.height;
    let next = firstWhere(0, items.length, at => end[items[at]] >= this.from);
    for (let x = GUTTER; x < this.width; x++) {
      const edge = this.timeAt(x + 1);
      let value = next ? detail[items[next - 1]] : -Infinity;
      while (next < items.length && end[items[next]] < edge) value = Math.max(value, detail[items[next++]]);
      if (!Number.isFinite(value)) continue;
      const height = Math.round((value - row.least) / row.range * (row.height - 3)) + 1;
      this.fill(this.theme.tint, x, bottom - height, 1, height);
      this.fill(this.theme.accent, x, bottom - height, 1, 1);
    }
  }

  paintRow(row) {
    const { selection, matched } = this.timeline;
    if (row.kind === COUNTER) return this.paintCounter(row);
    this.context.globalAlpha = matched ? 0.22 : 1;
    this.paintItems(row, row.items);
    this.context.globalAlpha = 1;
    if (matched) this.paintItems(row, row.matches ??= row.items.filter(item => matched[item]));
    if (selection?.row !== row) return;
    const left = this.x(this.trace.start[selection.item]);
    const margin = row.kind === INSTANT ? 5 : 1;
    this.context.strokeStyle = this.theme.text;
    this.context.lineWidth = 2;
    this.context.strokeRect(left - margin, row.top + this.shift,
                            this.x(this.trace.end[selection.item]) - left + 2 * margin, row.height);
  }

  paintArrow(item) {
    const { context, trace } = this;
    const yOf = track => trace.tracks[track].top + TRACK_PADDING + 4 + this.shift;
    const [x, y] = [this.x(trace.end[item]), yOf(trace.track[item])];
    const [fromX, fromY] = [this.x(trace.start[item]), yOf(trace.detail[item])];
    const back = fromY < y ? -5 : 5;
    if (Math.min(y, fromY) < 0 || Math.max(y, fromY) > this.height) return;
    context.beginPath();
    context.moveTo(fromX, fromY);
    context.bezierCurveTo(fromX, (fromY + y) / 2, x, (fromY + y) / 2, x, y + back);
    context.moveTo(x - 3, y + 2 * back);
    context.lineTo(x, y + back);
    context.lineTo(x + 3, y + 2 * back);
    context.stroke();
  }

  // From the waker to the woken, when there are few enough to follow.
  paintWakeups(wakeups) {
    const after = time => firstWhere(0, wakeups.length, at => this.trace.end[wakeups[at]] >= time);
    const [first, last] = [after(this.from), after(this.timeAt(this.width))];
    if (last - first > ARROW_LIMIT) return;
    Object.assign(this.context, { strokeStyle: this.theme.muted, lineWidth: 1 });
    for (const item of wakeups.slice(first, last)) this.paintArrow(item);
  }

  paintName(track) {
    const { theme } = this;
    const top = Math.min(Math.max(track.top + this.shift, AXIS_HEIGHT),
                         track.bottom + this.shift - LEAST_TRACK_HEIGHT);
    const x = track.pid === track.tid ? 20 : 32;
    this.write(track.comm, theme.text, x, top + 12, GUTTER - x - 6);
    this.write(`${track.pid === track.tid ? "pid" : "tid"} ${track.tid}`, theme.muted, x, top + 26, 120);
    for (const row of track.rows.filter(({ kind }) => kind === COUNTER))
      this.write(this.trace.nameOf(row.items[0]), theme.accent, GUTTER + 6,
                 row.top + this.shift + row.height - 7, 300);
    this.fill(theme.line, 0, track.bottom + this.shift - 1, this.width, 1);
  }

  ticks() {
    const least = 110 / this.scale;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = Math.max(1, power * [1, 2, 5, 10].find(factor => power * factor >= least));
    const [unit, name] = step >= 1e8 ? [1e9, "s"] : [1e6, "ms"];
    const decimals = Math.max(0, Math.ceil(Math.log10(unit / step)));
    const ticks = [];
    for (let i = Math.ceil(this.from / step); i * step < this.timeAt(this.width); i++)
      ticks.push({ x: Math.floor(this.x(i * step)), text: `${(i * step / unit).toFixed(decimals)} ${name}` });
    return ticks;
  }

  paintAxis(ticks) {
    const { theme } = this;
    this.fill(theme.band, 0, 0, this.width, AXIS_HEIGHT);
    this.fill(theme.line, 0, AXIS_HEIGHT - 1, this.width, 1);
    this.fill(theme.line, GUTTER - 1, 0, 1, this.height);
    this.write(`${formatDuration(this.timeline.until - this.from)} in view`, theme.muted, 20, 13, 140);
    for (const { x, text } of ticks) {
      this.fill(theme.line, x, 0, 1, AXIS_HEIGHT);
      this.write(text, theme.muted, x + 5, 13, 110);
    }
  }

  paint({ tracks, wakeups }) {
    const indexAt = y => firstWhere(0, tracks.length, i => tracks[i].bottom + this.shift > y);
    const visible = tracks.slice(indexAt(0), indexAt(this.height) + 1);
    const inView = row => row.top + this.shift > -row.height && row.top + this.shift < this.height;
    const ticks = this.ticks();
    this.context.font = `11px ${this.theme.mono}`;
    for (const { x } of ticks) this.fill(this.theme.band, x, 0, 1, this.height);
    for (const track of visible) track.rows.filter(inView).forEach(row => this.paintRow(row));
    this.paintWakeups(wakeups);
    this.fill(this.theme.band, 0, 0, GUTTER, this.height);
    for (const track of visible) this.paintName(track);
    this.paintAxis(ticks);
  }
}
