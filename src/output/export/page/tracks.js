// Sorts the items into rows, in each of which they follow one another without overlapping.

const ROW_HEIGHTS = new Map([[STATE, 9], [SPAN, 18], [CALL, 18], [OPERATION, 18],
                             [FAULT, 6], [INSTANT, 11], [COUNTER, 30]]);
const TRACK_PADDING = 5;
const LEAST_TRACK_HEIGHT = 36;
const PACKED_ROW_LIMIT = 64;

// Puts each item in the first row that is free, so that what nests lies below its parent.
function pack({ start, end }, items) {
  const rows = [];
  const ends = [];
  for (const item of items.sort((a, b) => start[a] - start[b] || end[b] - end[a])) {
    let row = ends.findIndex(time => time <= start[item]);
    if (row < 0) row = rows.length < PACKED_ROW_LIMIT ? rows.length : ends.indexOf(Math.min(...ends));
    (rows[row] ??= []).push(item);
    ends[row] = end[item];
  }
  return rows;
}

function counterRow(trace, items) {
  let least = 0;
  let most = 0;
  for (const item of items) {
    const value = Number.isFinite(trace.detail[item]) ? trace.detail[item] : 0;
    least = Math.min(least, value);
    most = Math.max(most, value);
  }
  return { kind: COUNTER, items, least, range: most - least || 1 };
}

function rowsOf(trace, track) {
  const rows = [];
  for (const kind of ROW_HEIGHTS.keys()) {
    const items = track.items[kind];
    if (kind === COUNTER) rows.push(...track.counters.map(values => counterRow(trace, values)));
    else if (items && [SPAN, OPERATION].includes(kind))
      rows.push(...pack(trace, items).map(packed => ({ kind, items: packed })));
    else if (items) rows.push({ kind, items });
  }
  return rows;
}

// A counter belongs to its process, and is shown with the first thread that set it.
function sortItems(trace) {
  const counters = new Map();
  const wakeups = [];
  for (const track of trace.tracks) Object.assign(track, { items: [], counters: [] });
  for (let item = 0; item < trace.count; item++) {
    const kind = trace.kind(item);
    const track = trace.tracks[trace.track[item]];
    if (kind === WAKEUP) {
      wakeups.push(item);
    } else if (kind === COUNTER) {
      const key = `${track.pid} ${trace.name[item]}`;
      if (!counters.has(key)) track.counters.push(counters.set(key, []).get(key));
      counters.get(key).push(item);
    } else {
      (track.items[kind] ??= []).push(item);
    }
  }
  return wakeups;
}

// Processes come in the order in which they appeared, each with its threads.
function layOut(trace) {
  const wakeups = sortItems(trace);
  const processes = new Map();
  for (const track of trace.tracks) {
    if (!processes.has(track.pid)) processes.set(track.pid, []);
    processes.get(track.pid).push(track);
  }
  const tracks = [...processes.values()].flat();
  let height = 0;
  for (const track of tracks) {
    track.top = height;
    track.rows = rowsOf(trace, track);
    height += TRACK_PADDING;
    for (const row of track.rows) {
      Object.assign(row, { top: height, height: ROW_HEIGHTS.get(row.kind) - 1 });
      height += row.height + 1;
    }
    track.bottom = height = Math.max(height + TRACK_PADDING, track.top + LEAST_TRACK_HEIGHT);
  }
  return { tracks, wakeups, height };
}
