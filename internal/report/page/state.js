
// The heap and the core masks, as they were after the selected step.

function followViews(id, views, draw) {
  if (views.length === 0) return;
  byId(`${id}-panel`).hidden = false;
  selection.follow((entry) => {
    const latest = views[lastAtOrBefore(views, (view) => view.from, entry.index)];
    const { caption, parts } = latest ? draw(latest.view) : { caption: "no picture this early", parts: [] };
    byId(`${id}-size`).textContent = caption;
    byId(id).replaceChildren(...parts);
  });
}

const heap = {
  MAX_DRAWN: 5000, MAX_LISTED: 200, MAX_ROWS: 6, ROW: 26,

  draw(view) {
    const blocks = this.stack(view.blocks ?? []);
    const overlapping = blocks.filter((block) => block.overlaps);
    const ranked = overlapping.concat(blocks.filter((block) => !block.overlaps));
    const caption = `${count(blocks.length, "block")} in ${count(view.bytes, "byte")}` +
      (overlapping.length ? `, ${overlapping.length} overlapping` : "") +
      (blocks.length > this.MAX_DRAWN ? `, ${this.MAX_DRAWN} drawn` : "") +
      (blocks.length > this.MAX_LISTED ? `, ${this.MAX_LISTED} listed` : "");
    return { caption, parts: [this.bar(view.bytes, ranked.slice(0, this.MAX_DRAWN)), this.table(ranked.slice(0, this.MAX_LISTED))] };
  },

  // stack sorts the blocks by address, and moves one that overlaps another to a lower row.
  stack(unsorted) {
    const blocks = unsorted.map((block) => ({ ...block, end: block.offset + block.bytes, row: 0 })).sort((a, b) => a.offset - b.offset);
    const rowEnds = [];
    let furthest = { end: -Infinity };
    for (const block of blocks.filter((block) => block.bytes > 0)) {
      if (block.offset < furthest.end) {
        block.overlaps = furthest;
        block.sharedEnd = Math.min(block.end, furthest.end);
        furthest.overlaps ??= block;
      }
      while (block.row < this.MAX_ROWS - 1 && rowEnds[block.row] > block.offset) block.row++;
      rowEnds[block.row] = block.end;
      if (block.end > furthest.end) furthest = block;
    }
    return blocks;
  },

  bar(bytes, blocks) {
    const span = Math.max(1, bytes, ...blocks.map((block) => block.end));
    const percent = (size) => `${size / span * 100}%`;
    const height = this.ROW * (1 + Math.max(0, ...blocks.map((block) => block.row)));
    const bar = svg("svg", { height: height + 16, role: "img", "aria-label": "Blocks by address" },
      svg("rect", { class: "free", width: percent(bytes), height }),
      svg("text", { class: "faint", y: height + 9 }, 0),
      svg("text", { class: "faint", x: percent(bytes), y: height + 9, "text-anchor": "end" }, bytes));
    const pixels = byId("heap").clientWidth / span;
    for (const block of blocks) {
      const [x, y, letters] = [percent(block.offset), block.row * this.ROW, Math.floor((block.bytes * pixels - 10) / 7.5)];
      bar.append(svg("rect", { class: block.overlaps ? "block overlaps" : "block", x, y: y + 1, width: percent(block.bytes), height: this.ROW - 2 },
        tooltip(`${block.owner}: bytes ${block.offset} to ${block.end}`)));
      if (letters > 2) bar.append(svg("text", { x, dx: 4, y: y + this.ROW / 2 }, shorten(block.owner, letters)));
    }
    for (const block of blocks.filter((block) => block.sharedEnd)) {
      bar.append(svg("rect", { class: "shared", x: percent(block.offset), y: height, width: percent(block.sharedEnd - block.offset), height: 4 }));
    }
    return bar;
  },

  table(blocks) {
    const row = (tag, attributes, ...cells) => html("tr", attributes, ...cells.map((cell) => html(tag, {}, cell)));
    return html("table", {}, row("th", {}, "owner", "bytes", ""),
      ...blocks.map((block) => row("td", { class: block.overlaps ? "overlaps" : "" },
        block.owner, `[${block.offset}:${block.end}]`, block.overlaps ? `overlaps ${block.overlaps.owner}` : "")));
  },
};

const cores = {
  LANES: ["AIC", "AIV0", "AIV1"], MAX_CLUSTERS: 128, LABELS: 32, ROW: 10,

  // Masks whose names differ only in brackets, such as "idle (model)" and "idle (tracker)", are compared.
  draw(view) {
    const masks = (view.masks ?? []).map((mask) => ({ name: mask.name, title: mask.name.split(" (")[0], bits: new Set(mask.bits) }));
    const highest = masks.flatMap((mask) => [...mask.bits]).reduce((a, b) => Math.max(a, b), 0);
    const clusters = clamp(Math.max(view.clusters, Math.floor(highest / 3) + 1), 1, this.MAX_CLUSTERS);
    const parts = masks.flatMap((mask) => {
      const twins = masks.filter((other) => other.title === mask.title);
      const differs = (bit) => twins.some((twin) => twin.bits.has(bit) !== mask.bits.has(bit));
      return [html("h3", {}, mask.name), this.grid(clusters, mask.bits, differs)];
    });
    const differences = parts.some((part) => part.querySelector(".differs"));
    return { caption: count(view.clusters, "cluster") + (differences ? "; red bits differ" : ""), parts };
  },

  grid(clusters, bits, differs) {
    const pitch = clamp(Math.floor((byId("cores").clientWidth - this.LABELS - 36) / clusters), 7, 22);
    const grid = svg("svg", { width: this.LABELS + clusters * pitch + 8, height: 3 * this.ROW + 13, role: "img", "aria-label": `Bits ${[...bits]}` },
      ...this.LANES.map((name, lane) => svg("text", { class: "faint", y: (lane + 0.5) * this.ROW }, name)));
    for (let cluster = 0; cluster < clusters; cluster++) {
      const x = this.LABELS + cluster * pitch;
      this.LANES.forEach((name, lane) => {
        const bit = 3 * cluster + lane;
        const cell = svg("rect", { class: "bit", x, y: lane * this.ROW + 1, width: pitch - 2, height: this.ROW - 2, rx: 1 },
          tooltip(`bit ${bit}: ${name} of cluster ${cluster}`));
        cell.classList.toggle("set", bits.has(bit));
        cell.classList.toggle("differs", differs(bit));
        grid.append(cell);
      });
      if (cluster % 3 === 0) grid.append(svg("text", { class: "faint", x, y: 3 * this.ROW + 7 }, cluster));
    }
    return grid;
  },
};
