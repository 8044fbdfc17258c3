
// The list of steps, of which only the rows in view exist, and the selected step in full.

const steps = {
  ROW: 22,
  listed: [],

  start() {
    selection.follow((entry) => this.reveal(entry));
    byId("source-panel").hidden = !Object.values(data.excerpts).some(Boolean);
    byId("key-only").checked = entries.length > 40;
    byId("key-only").addEventListener("change", () => selection.set(selection.index));
    byId("steps").addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(byId("steps"));
    byId("rows").addEventListener("click", (event) => {
      const row = event.target.closest(".row");
      if (row) selection.set(Number(row.dataset.entry));
    });
  },

  passes(entry) { return entry.key || !byId("key-only").checked; },

  reveal(entry) {
    this.listed = byId("key-only").checked ? entries.filter((other) => other.key || other === entry) : entries;
    byId("rows").style.height = `${this.listed.length * this.ROW}px`;
    this.describe(entry);
    this.quote(entry);
    const list = byId("steps");
    const top = lastAtOrBefore(this.listed, (other) => other.index, entry.index) * this.ROW;
    // A hang goes on for a row for each waiting thread.
    const below = entry.kind === "blocked" ? Math.min(data.threads.length, 8) : 2;
    list.scrollTop = clamp(list.scrollTop, Math.min(top, top + below * this.ROW - list.clientHeight), top - this.ROW);
    byId("position").textContent = `${entry.step.toLocaleString("en")} of ${entries.at(-1).step.toLocaleString("en")}`;
    list.setAttribute("aria-activedescendant", `row-${entry.index}`);
    this.draw();
  },

  draw() {
    const list = byId("steps");
    const first = Math.floor(list.scrollTop / this.ROW);
    const visible = this.listed.slice(first, first + Math.ceil(list.clientHeight / this.ROW) + 1);
    byId("rows").replaceChildren(...visible.map((entry, offset) => this.row(entry, first + offset)));
  },

  row(entry, position) {
    const thread = data.threads[entry.thread];
    const row = html("div", {
      id: `row-${entry.index}`, class: `row ${entry.tone}`, role: "option",
      "data-entry": entry.index, "aria-selected": entry.index === selection.index,
    },
    html("span", { class: "number" }, entry.step),
    html("span", { title: thread }, thread),
    html("span", { class: "text", title: entry.text }, entry.preemption ? html("em", {}, "preempts") : "", entry.text),
    html("span", { class: "place" }, entry.frames.split("\t")[0]));
    row.style.top = `${position * this.ROW}px`;
    return row;
  },

  quote(entry) {
    const place = entry.frames.split("\n")[0];
    const [name] = place.split("\t");
    byId("source-place").textContent = name;
    byId("source").replaceChildren(...(data.excerpts[place] ?? []).map((line) => {
      const [number] = line.split(" ", 1);
      return html("div", { class: name.endsWith(`:${number}`) ? "line current" : "line" },
        html("span", {}, number), html("code", {}, line.slice(number.length + 1)));
    }));
  },

  describe(entry) {
    const frames = entry.frames.split("\n").filter(Boolean).map((frame) => {
      const [place, name] = frame.split("\t");
      return html("span", { class: "frame" }, html("b", {}, place), ` ${name}`);
    });
    const time = entry.now === "0s" ? "" : ` (at ${entry.now})`;
    byId("detail").replaceChildren(
      html("div", {}, `Step ${entry.step}${time}: `, html("b", {}, data.threads[entry.thread]), ` ${entry.text}`), ...frames);
  },
};
