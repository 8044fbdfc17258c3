
// The task graph. Tasks that the failure names are red, and those that the
// selected step names are outlined. A big graph shows the part around them.

const graph = {
  MAX_TASKS: 300, MAX_EDGES: 3000, BOX: 32,
  blamed: new Set(),
  layout: null,
  edges: [],
  scale: 1,

  start() {
    if (tasks.length === 0) return;
    byId("graph-panel").hidden = false;
    measureDepths();
    giveTitles();
    this.blamed = new Set(tasksNamedIn(byId("message")?.textContent.slice(0, 2000) ?? ""));
    const [centre = tasks[0]] = this.blamed;
    this.draw(centre);
    this.scrollTo(centre);
    selection.follow((entry) => this.light(entry.kind === "note" ? tasksNamedIn(entry.text) : []));
    byId("zoom-in").addEventListener("click", () => this.zoom(this.scale * 1.4));
    byId("zoom-out").addEventListener("click", () => this.zoom(this.scale / 1.4));
    byId("find").addEventListener("keydown", (event) => event.key === "Enter" && this.find(event.target));
    byId("canvas").addEventListener("pointermove", (event) => {
      if (event.buttons === 1 && event.pointerType === "mouse") byId("canvas").scrollBy(-event.movementX, -event.movementY);
    });
  },

  draw(centre) {
    const pen = document.createElement("canvas").getContext("2d");
    pen.font = `12px ${getComputedStyle(document.body).fontFamily}`;
    const widthOf = (task) => 16 + Math.max(...this.label(task).map((line) => pen.measureText(line).width));
    this.layout = layOut(nearest(centre, this.MAX_TASKS), widthOf);
    const { boxes, width, height } = this.layout;
    const inside = [...boxes.values()].flatMap((to) =>
      to.task.sources.filter((source) => boxes.has(source)).map((source) => ({ from: boxes.get(source), to })));
    this.edges = inside.slice(0, this.MAX_EDGES);
    byId("graph").setAttribute("viewBox", `0 0 ${width} ${height}`);
    byId("graph").replaceChildren(
      svg("marker", { id: "arrow", markerUnits: "userSpaceOnUse", markerWidth: 6, markerHeight: 6, refX: 6, refY: 3, orient: "auto" },
        svg("path", { d: "M0 0L6 3L0 6z" })),
      ...this.edges.map((edge) => edge.node = this.curve(edge)),
      ...[...boxes.values()].map((box) => box.node = this.box(box)));

    const part = (drawn, all, noun) => (drawn < all ? `${drawn.toLocaleString("en")} of ` : "") + count(all, noun);
    byId("graph-size").textContent = `${part(boxes.size, tasks.length, "task")}, ${part(this.edges.length, data.edges.length, "edge")}`;
    const canvas = byId("canvas");
    this.zoom(clamp(Math.min((canvas.offsetWidth - 4) / width, (canvas.offsetHeight - 4) / height), 0.8, 1.15));
  },

  // An edge that skips rows bows out, so as not to pass for a chain through them.
  curve({ from, to }) {
    const [top, bottom] = [from.y + this.BOX, to.y];
    const bow = to.level - from.level > 1 && Math.abs(to.x - from.x) < 40 ? Math.max(from.width, to.width) * 0.7 + 20 : 0;
    const reach = Math.min(40, (bottom - top) / 2);
    const end = to.x + clamp((from.x + bow - to.x) / 6, -to.width / 3, to.width / 3);
    return svg("path", { class: "edge", d: `M${from.x} ${top}C${from.x + bow} ${top + reach} ${end + bow} ${bottom - reach} ${end} ${bottom}` });
  },

  // label puts a closing remark in brackets on a line of its own.
  label(task) {
    const [, ...lines] = task.name.match(/^(.+?) \((.*)\)$/s) ?? [null, task.name];
    return lines.map((line) => shorten(line, 28));
  },

  box({ task, x, y, width }) {
    const [title, remark] = this.label(task);
    const node = svg("g", { class: "task" },
      svg("rect", { x: x - width / 2, y, width, height: this.BOX, rx: 5 }),
      svg("text", { class: "title", x, y: y + (remark ? 10 : this.BOX / 2) }, title), tooltip(task.name));
    if (remark) node.append(svg("text", { class: "faint", x, y: y + 23 }, remark));
    const cut = [task.sources, task.targets].some((list) => list.some((other) => !this.layout.boxes.has(other)));
    node.classList.toggle("cut", cut);
    node.classList.toggle("blamed", this.blamed.has(task));
    node.addEventListener("click", () => this.visit(task, cut));
    return node;
  },

  // visit selects the next step that names the task, starting over after the last.
  visit(task, recentre) {
    const naming = entries.filter((entry) => entry.kind === "note" && names(entry.text, task));
    if (naming.length > 0) selection.set((naming.find((entry) => entry.index > selection.index) ?? naming[0]).index);
    if (recentre) this.draw(task);
    this.light([task]);
  },

  find(field) {
    const matches = tasks.filter((task) => task.name.toLowerCase().includes(field.value.toLowerCase()));
    field.setAttribute("aria-invalid", matches.length === 0);
    this.found = matches[(matches.indexOf(this.found) + 1) % matches.length];
    if (this.found) this.visit(this.found, false);
  },

  light(named) {
    if (named.length > 0 && !this.layout.boxes.has(named[0])) this.draw(named[0]);
    const lit = new Set(named);
    for (const box of this.layout.boxes.values()) box.node.classList.toggle("lit", lit.has(box.task));
    for (const edge of this.edges) edge.node.classList.toggle("lit", lit.has(edge.from.task) || lit.has(edge.to.task));
    if (named.length > 0) this.scrollTo(named[0]);
  },

  scrollTo(task) {
    const canvas = byId("canvas");
    const [box, frame] = [this.layout.boxes.get(task).node, canvas].map((node) => node.getBoundingClientRect());
    if (box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom) {
      canvas.scrollBy((box.left + box.right - frame.left - frame.right) / 2, (box.top + box.bottom - frame.top - frame.bottom) / 2);
    }
  },

  // zoom keeps the middle of the view where it is.
  zoom(scale) {
    const canvas = byId("canvas");
    const [halfWidth, halfHeight] = [canvas.clientWidth / 2, canvas.clientHeight / 2];
    const [x, y] = [(canvas.scrollLeft + halfWidth) / this.scale, (canvas.scrollTop + halfHeight) / this.scale];
    this.scale = clamp(scale, 0.02, 3);
    fill(byId("graph"), { width: this.layout.width * this.scale, height: this.layout.height * this.scale }, []);
    canvas.scrollTo(x * this.scale - halfWidth, y * this.scale - halfHeight);
  },
};
