// Reads the parts that page.c has written.

// As enum item_kind.
const [STATE, CALL, FAULT, SPAN, OPERATION, INSTANT, COUNTER, WAKEUP] = Array(8).keys();
const KIND_MASK = 15;
const FAILED = 16;
const MESSAGE = 32;

const partsOf = name => [...document.querySelectorAll(`script.${name}`)];

function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

function inflate(part) {
  const stream = new DecompressionStream("deflate");
  const writer = stream.writable.getWriter();
  writer.write(fromBase64(part.textContent));
  writer.close();
  return new Response(stream.readable);
}

// The items are columns, and an item is an index into them. Times count from the trace's start.
class Trace {
  static async load() {
    const [index, ...batches] = await Promise.all([
      inflate(partsOf("index")[0]).json(),
      ...partsOf("items").map(part => inflate(part).arrayBuffer()),
    ]);
    const trace = new Trace(index);
    for (const batch of batches) trace.addBatch(new Uint8Array(batch));
    return trace;
  }

  constructor({ tracks, names, count, summary, layouts }) {
    Object.assign(this, { tracks, names, summary, layouts });
    this.count = 0;
    this.flags = new Uint8Array(count);
    this.track = new Uint32Array(count);
    this.name = new Uint32Array(count);
    this.start = new Float64Array(count);
    this.end = new Float64Array(count);
    this.detail = new Float64Array(count);
    this.batchStarts = [];
    this.textParts = partsOf("texts");
  }

  addBatch(bytes) {
    const view = new DataView(bytes.buffer);
    let at = 0;
    const varint = () => {
      let value = 0;
      for (let scale = 1; ; scale *= 128) {
        const byte = bytes[at++];
        value += (byte & 127) * scale;
        if (!(byte & 128)) return value;
      }
    };
    this.batchStarts.push(this.count);
    while (at < bytes.length) {
      const item = this.count++;
      this.flags[item] = varint();
      this.track[item] = varint();
      this.name[item] = varint();
      const step = varint();
      this.end[item] = (item ? this.end[item - 1] : 0) + (step % 2 ? -(step + 1) : step) / 2;
      this.start[item] = this.end[item] - varint();
      this.detail[item] = varint();
      if (this.kind(item) === COUNTER) this.detail[item] = view.getFloat64((at += 8) - 8, true);
    }
  }

  kind(item) {
    return this.flags[item] & KIND_MASK;
  }

  nameOf(item) {
    return this.names[this.name[item]];
  }

  textsOf(batch) {
    if (this.latestTexts?.batch !== batch) {
      const texts = inflate(this.textParts[batch]).text().then(text => text.split("\0"));
      this.latestTexts = { batch, texts };
    }
    return this.latestTexts.texts;
  }

  async textOf(item) {
    const starts = this.batchStarts;
    const batch = firstWhere(0, starts.length, i => starts[i] > item) - 1;
    return (await this.textsOf(batch))[item - starts[batch]];
  }

  // The items whose texts have the words, in the order of their starts; null if `isStale` says so.
  async search(words, isStale) {
    const pattern = new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
    const found = [];
    for (const [batch, first] of this.batchStarts.entries()) {
      const texts = await this.textsOf(batch);
      if (isStale()) return null;
      for (let i = 0; i < texts.length - 1; i++) {
        const kind = this.kind(first + i);
        if (kind !== STATE && kind !== WAKEUP && pattern.test(texts[i])) found.push(first + i);
      }
    }
    return found.sort((a, b) => this.start[a] - this.start[b]);
  }

  // The nodes of the flame graph, each after its parent. The first is the root.
  flame() {
    return this.flameNodes ??= inflate(partsOf("flame")[0]).json().then(list => {
      const nodes = [{ name: "all", count: 0, time: 0, depth: 0, children: [] }];
      for (let i = 0; i < list.length; i += 5) {
        const parent = nodes[list[i]];
        nodes.push({ parent, name: list[i + 1], count: list[i + 2], time: list[i + 3],
                     isSpan: list[i + 4], depth: parent.depth + 1, children: [] });
        parent.children.push(nodes.at(-1));
      }
      return nodes;
    });
  }

  // Innermost first.
  async stackOf(item) {
    const names = [];
    if ([STATE, COUNTER, WAKEUP].includes(this.kind(item)) || !this.detail[item]) return names;
    let node = (await this.flame())[this.detail[item]];
    for (; node.depth > 1 && !node.isSpan; node = node.parent) names.push(node.name);
    return names;
  }
}
