
// The timeline has a lane for each thread and a column for each entry. It draws
// only the columns that fit; the overview below it stands for the whole run.

const timeline = {
  LABELS: 150, MARGIN: 12, AXIS: 18, LANE: 22,
  first: 0, // the leftmost entry drawn
  columns: 1,
  column: 1, // its width

  start() {
    selection.follow((entry) => this.reveal(entry));
    new ResizeObserver(() => this.draw()).observe(byId("lanes"));
    this.scrub(byId("timeline"), (x) => x < 0 ? undefined : this.first + Math.min(this.columns - 1, Math.floor(x / this.column)));
    this.scrub(byId("overview"), (x) => Math.floor(x / this.room() * entries.length));
    byId("timeline").addEventListener("wheel", (event) => {
      const distance = event.deltaX || (event.shiftKey ? event.deltaY : 0);
      if (distance === 0) return;
      event.preventDefault();
      this.first += Math.sign(distance) * Math.ceil(Math.abs(distance) / this.column);
      this.draw();
    }, { passive: false });
  },

  // scrub selects the entry under the pointer while its button is down.
  scrub(picture, entryAt) {
    const choose = (event) => {
      const index = entryAt(event.clientX - picture.getBoundingClientRect().left - this.LABELS);
      if (event.buttons === 1 && index !== undefined && index !== selection.index) selection.set(index);
    };
    picture.addEventListener("pointerdown", choose);
    picture.addEventListener("pointermove", choose);
  },

  room() { return Math.max(60, byId("lanes").clientWidth - this.LABELS - this.MARGIN); },
  left(index) { return this.LABELS + (index - this.first) * this.column; },
  top(thread) { return this.AXIS + thread * this.LANE; },

  measure() {
    this.column = clamp(this.room() / Math.max(1, entries.length), 5, 28);
    this.columns = Math.min(entries.length, Math.floor(this.room() / this.column + 1e-6));
  },

  reveal(entry) {
    this.measure();
    if (entry.index < this.first || entry.index >= this.first + this.columns) this.first = entry.index - (this.columns >> 1);
    this.draw();
    const lanes = byId("lanes");
    lanes.scrollTop = clamp(lanes.scrollTop, this.top(entry.thread + 1) - lanes.clientHeight, this.top(entry.thread) - this.AXIS);
  },

  draw() {
    this.measure();
    this.first = clamp(this.first, 0, entries.length - this.columns);
    const visible = entries.slice(this.first, this.first + this.columns);
    const height = this.top(data.threads.length) + 2;
    const path = visible.map((entry, i) => `${i ? "V" : `M${this.left(entry.index)} `}${this.top(entry.thread + 0.5)}h${this.column}`);
    byId("timeline").setAttribute("height", height);
    byId("timeline").replaceChildren(
      svg("g", {}, ...data.threads.map((name, thread) => this.lane(name, thread))),
      ...visible.flatMap((entry) => this.markers(entry, height)),
      svg("path", { class: "switch", d: path.join("") }),
      ...this.axis(visible),
      ...visible.map((entry) => this.cell(entry)));
    this.drawOverview();
  },

  lane(name, thread) {
    return svg("g", {},
      svg("rect", { class: "stripe", y: this.top(thread), width: "100%", height: thread % 2 ? 0 : this.LANE }),
      svg("text", { class: "thread", x: 10, y: this.top(thread + 0.5) }, shorten(name, 21), tooltip(name)));
  },

  markers(entry, height) {
    const [x, markers] = [this.left(entry.index), []];
    if (entry.index === selection.index) {
      markers.push(svg("rect", { class: "cursor", x: x - 1, y: this.AXIS - 2, width: this.column + 2, height: height - this.AXIS + 1, rx: 2 }));
    }
    if (entry.index === data.failing) {
      const middle = x + this.column / 2;
      markers.push(
        svg("line", { class: "failing", x1: middle, x2: middle, y1: 3, y2: height }),
        svg("text", { class: "failing-label", x: middle - 5, y: 9 }, `${entry.kind === "blocked" ? "stuck" : "fails"} at step ${entry.step}`));
    }
    return markers;
  },

  axis(visible) {
    const spacing = Math.ceil(90 / this.column);
    const clear = (entry) => data.failing < 0 || Math.abs(this.left(data.failing) - 70 - this.left(entry.index)) > 80;
    const fits = (entry) => this.left(entry.index) < this.LABELS + this.room() - 30;
    return visible.filter((entry) => entry.index % spacing === 0 && fits(entry) && clear(entry))
      .map((entry) => svg("text", { class: "faint", x: this.left(entry.index), y: 9 }, entry.step));
  },

  cell(entry) {
    const [x, y, inset] = [this.left(entry.index), this.top(entry.thread), { read: 7, failure: 1, note: 3 }[entry.tone] ?? 5];
    const cell = svg("g", { class: entry.tone, "data-entry": entry.index },
      svg("rect", { class: "cell", x: x + 0.5, y: y + inset, width: this.column - 1, height: this.LANE - 2 * inset, rx: 1.5 }),
      tooltip(`${entry.step} ${data.threads[entry.thread]} ${entry.text}`));
    if (entry.preemption) cell.append(svg("path", { class: "mark preemption", d: `M${x - 8} ${y + 6}l8 5l-8 5z` }));
    return cell;
  },

  drawOverview() {
    const overview = byId("overview");
    overview.toggleAttribute("hidden", this.columns === entries.length);
    const x = (index) => this.LABELS + index / Math.max(1, entries.length) * this.room();
    const tick = (tone, index) => svg("rect", { class: `mark ${tone}`, x: x(index) - 1, y: 3, width: 3, height: 15 });
    overview.replaceChildren(
      svg("text", { class: "faint", x: 10, y: 11 }, "whole run"),
      svg("rect", { class: "free", x: x(0), y: 6, width: this.room(), height: 9, rx: 2 }),
      svg("rect", { class: "cursor", x: x(this.first), y: 4, width: Math.max(3, x(this.columns) - x(0)), height: 13, rx: 2 }),
      tick("write", selection.index),
      ...(data.failing < 0 ? [] : [tick("failure", data.failing)]));
  },
};
