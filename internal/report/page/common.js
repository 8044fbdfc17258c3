"use strict";
// The run, the selected entry, and helpers that put strings on the page only as text.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
for (const list of ["threads", "entries", "heaps", "cores", "tasks", "edges"]) data[list] ??= [];

const WAIT_KINDS = new Set(["park", "unpark", "enlist", "wait", "signal", "broadcast", "join", "sleep",
  "send", "receive", "close", "select", "cancel", "await-cancel"]);
const EVENT_KINDS = new Set(["note", "spawn", "exit", "choose", "delay", "stranded", "output"]);

function toneOf(kind, wrote, failing) {
  if (failing || kind === "blocked") return "failure";
  if (EVENT_KINDS.has(kind)) return "note";
  if (WAIT_KINDS.has(kind)) return "wait";
  return wrote ? "write" : "read";
}

// A run with no scheduling steps, as of a sequential suite, is numbered by its entries.
const sequential = data.entries.every(([step]) => step === 0);

const entries = data.entries.map(([step, thread, flags, ...texts], index) => {
  const [kind, text, frames, now] = texts.map((text) => data.texts[text]);
  const tone = toneOf(kind, flags & 1, index === data.failing);
  return { index, step: sequential ? index + 1 : step, thread, kind, text, frames, now, tone, preemption: Boolean(flags & 2) };
});

// The key steps are events, waits, and the two sides of each preemption.
for (const entry of entries) {
  entry.key = entry.preemption || entry.tone !== "read" && entry.tone !== "write";
  if (!entry.preemption) continue;
  const before = entries.slice(Math.max(0, entry.index - 2), entry.index).findLast((other) => other.kind !== "resume");
  if (before) before.key = true;
}

const selection = {
  index: -1,
  listeners: [],
  follow(listener) { this.listeners.push(listener); },
  set(index) {
    if (entries.length === 0) return;
    this.index = clamp(index, 0, entries.length - 1);
    for (const listener of this.listeners) listener(entries[this.index]);
  },
  // seek selects the nearest entry in a direction that passes the test, if any.
  seek(direction, test) {
    for (let index = this.index + direction; entries[index]; index += direction) {
      if (test(entries[index])) {
        this.set(index);
        return true;
      }
    }
    return false;
  },
};

function clamp(value, least, most) { return Math.max(least, Math.min(most, value)); }
function count(number, noun) { return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`; }

function shorten(text, length) {
  const letters = [...text];
  return letters.length <= length ? text : letters.slice(0, length - 1).join("") + "…";
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function html(tag, attributes, ...children) { return fill(document.createElement(tag), attributes, children); }

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS(byId("timeline").namespaceURI, tag), attributes, children);
}

function tooltip(text) { return svg("title", {}, text); }

// lastAtOrBefore finds the last position whose key is at most limit, or -1. Keys ascend.
function lastAtOrBefore(list, key, limit) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (key(list[middle]) <= limit) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
