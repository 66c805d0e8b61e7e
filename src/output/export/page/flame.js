// The flame graph, with its root at the top.

const FRAME_HEIGHT = 19;
const FLAME_MARGIN = 20;
const FLAME_DEPTH_LIMIT = 600; // a canvas cannot be much taller

class Flame {
  constructor(nodes) {
    this.nodes = nodes;
    this.canvas = byId("frames");
    this.focus = nodes[0];
    for (const node of nodes) node.children.sort((a, b) => a.name < b.name ? -1 : 1);
    if (!nodes.some(node => node.time)) byId("weight").value = "count";
    byId("flame-hint").hidden = nodes.some(node => node.depth > 2);
    byId("weight").onchange = byId("flame-search").oninput = () => this.weigh();
    this.canvas.onclick = event => {
      this.focus = this.nodeAt(event) ?? this.focus;
      this.draw();
    };
    this.canvas.onpointermove = event => showTooltip(event, this.describe(this.nodeAt(event)));
    this.canvas.onpointerleave = event => showTooltip(event, null);
    new ResizeObserver(() => this.draw()).observe(byId("flame-scroller"));
    this.weigh();
  }

  weigh() {
    const { nodes } = this;
    const key = byId("weight").value;
    const words = byId("flame-search").value.toLowerCase();
    let matching = 0;
    for (const node of nodes) {
      node.total = node[key];
      node.matches = words && node.name.toLowerCase().includes(words);
      node.belowMatch = node.matches || node.parent?.belowMatch;
      matching += node.belowMatch ? node[key] : 0;
    }
    for (let i = nodes.length - 1; i; i--) nodes[i].parent.total += nodes[i].total;
    if (!this.focus.total) this.focus = nodes[0];
    this.format = key === "time" ? formatDuration : formatCount;
    byId("flame-matches").textContent = words && `${formatShare(matching, nodes[0].total)} of all`;
    this.draw();
  }

  describe(node) {
    return node &&
      `${node.name}\n${this.format(node.total)}, ${formatShare(node.total, this.nodes[0].total)} of all`;
  }

  nodeAt({ offsetX: x, offsetY: y }) {
    return this.boxes.find(box => x >= box.x && x < box.x + box.width &&
                           y >= box.y && y < box.y + FRAME_HEIGHT)?.node;
  }

  place(width) {
    const scale = width / (this.focus.total || 1);
    const boxOf = (node, x, width) => ({ node, x, width, y: 12 + node.depth * FRAME_HEIGHT });
    const boxes = [boxOf(this.focus, FLAME_MARGIN, width)];
    for (let i = 0; i < boxes.length && boxes[i].node.depth < FLAME_DEPTH_LIMIT; i++) {
      let { x } = boxes[i];
      for (const child of boxes[i].node.children) {
        if (child.total * scale >= 0.5) boxes.push(boxOf(child, x, child.total * scale));
        x += child.total * scale;
      }
    }
    for (let node = this.focus.parent; node; node = node.parent)
      boxes.unshift(boxOf(node, FLAME_MARGIN, width));
    return boxes;
  }

  colourOf(node) {
    const hash = hashOf(node.name);
    if (node.matches) return "#d9a0f5";
    if (node.depth < 2 || node.depth < this.focus.depth) return "#d5dae4";
    if (node.isSpan) return `hsl(${85 + hash % 60} 52% 74%)`;
    if (node.name.endsWith("_[k]")) return `hsl(${195 + hash % 30} 62% 77%)`;
    return `hsl(${8 + hash % 40} 88% ${68 + (hash >>> 8) % 10}%)`;
  }

  draw() {
    const width = byId("flame-scroller").clientWidth;
    if (!width) return;
    this.boxes = this.place(width - 2 * FLAME_MARGIN);
    const context = prepareCanvas(this.canvas, width, this.boxes.at(-1).y + 2 * FRAME_HEIGHT);
    context.font = `11px ${readTheme().mono}`;
    for (const { node, x, y, width } of this.boxes) {
      context.fillStyle = this.colourOf(node);
      context.fillRect(x, y, Math.max(0.5, width - 1), FRAME_HEIGHT - 1);
      context.fillStyle = LABEL_INK;
      if (width > 26)
        drawLabel(context, `${node.name}  ${width > 200 ? this.format(node.total) : ""}`.trimEnd(),
                  x + 4, y + FRAME_HEIGHT / 2, width - 8);
    }
  }
}
