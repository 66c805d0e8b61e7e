// Figures, colours and elements. Text from the trace only ever goes into text nodes.
"use strict";

const STATES = ["unknown", "running", "waiting", "blocked"];

const byId = id => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function scaled(number, units) {
  let unit = 0;
  for (; number >= 999.5 && unit < units.length - 1; unit++) number /= 1000;
  const decimals = !unit || number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2;
  return number ? `${number.toFixed(decimals)} ${units[unit]}` : "0";
}

const formatDuration = time => scaled(time, ["ns", "µs", "ms", "s"]);
const formatSize = bytes => scaled(bytes, ["B", "kB", "MB", "GB", "TB"]);
const formatCount = count => count.toLocaleString("en");
const formatMoment = time => `${(time / 1e6).toFixed(3)} ms`;
const formatShare = (part, whole) => `${(100 * part / (whole || 1)).toFixed(1)}%`;

function hashOf(name) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x1000193);
  return (hash ^ hash >>> 15) >>> 0;
}

// The style sheet's colours and fonts, for canvases.
function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const names = [...STATES, "card", "band", "line", "text", "muted", "accent", "tint", "failed",
                 "fault", "sans", "mono"];
  return Object.fromEntries(names.map(name => [name, style.getPropertyValue(`--${name}`).trim()]));
}

// Clears the canvas, and gives it as many pixels as the screen has for that size.
function prepareCanvas(canvas, width, height) {
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = "middle";
  return context;
}

// The context's font must be monospaced.
function drawLabel(context, text, x, y, width) {
  const room = Math.floor(width / context.measureText("0").width);
  if (room >= 3) context.fillText(text.length > room ? `${text.slice(0, room - 1)}…` : text, x, y);
}

function stateLegend({ recorded, tree }) {
  if (!recorded.scheduling) return [];
  const names = { running: "running", waiting: "waiting for a CPU", blocked: "blocked" };
  if (tree.some(line => line.unknown)) names.unknown = "unknown";
  return Object.entries(names).flatMap(
    ([state, name]) => [element("i", { style: `background: var(--${state})` }), name]);
}

function showTooltip(event, text) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !text;
  if (!text) return;
  tooltip.textContent = text;
  tooltip.style.left = "0";
  tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 8)}px`;
  tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - tooltip.offsetHeight - 8)}px`;
}

// The first index for which `holds` is true, given that it is true for all later ones.
function firstWhere(low, high, holds) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
