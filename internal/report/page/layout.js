
// The task graph as lists of neighbours, and its layout in rows from top to bottom.

const tasks = data.tasks.map((name, index) => ({ name, index, sources: [], targets: [], depth: 0 }));
for (const [from, to] of data.edges) {
  tasks[from].targets.push(tasks[to]);
  tasks[to].sources.push(tasks[from]);
}

// Sets each task's longest distance from a root.
function measureDepths() {
  const waiting = new Map(tasks.map((task) => [task, task.sources.length]));
  const ready = tasks.filter((task) => task.sources.length === 0);
  for (const task of ready) {
    for (const target of task.targets) {
      target.depth = Math.max(target.depth, task.depth + 1);
      waiting.set(target, waiting.get(target) - 1);
      if (waiting.get(target) === 0) ready.push(target);
    }
  }
}

// nearest returns all the tasks if they fit the limit. Otherwise it returns
// those fewest edges away from centre, and then those listed next to it.
function nearest(centre, limit) {
  if (tasks.length <= limit) return new Set(tasks);
  const found = new Set([centre]);
  const add = (task) => found.size < limit && found.add(task);
  for (const task of found) {
    task.sources.every(add);
    task.targets.every(add);
  }
  tasks.slice(Math.min(centre.index, tasks.length - limit)).every(add);
  return found;
}

// components splits tasks into the groups that edges among them connect.
function components(shown) {
  const [left, groups] = [new Set(shown), []];
  for (const first of left) {
    left.delete(first);
    const group = [first];
    for (const task of group) group.push(...task.sources.concat(task.targets).filter((other) => left.delete(other)));
    groups.push(group.sort((a, b) => a.index - b.index));
  }
  return groups;
}

const [GAP, PITCH, MARGIN] = [14, 66, 14];

// layOut gives each task a box, and sets unconnected groups side by side.
function layOut(shown, widthOf) {
  const boxes = new Map();
  let [right, rows] = [2 * MARGIN, 0];
  for (const group of components(shown)) {
    const placed = layOutGroup(group, widthOf);
    const shift = right + GAP - Math.min(...placed.map((box) => box.x - box.width / 2));
    for (const box of placed) {
      box.x += shift;
      boxes.set(box.task, box);
      [right, rows] = [Math.max(right, box.x + box.width / 2), Math.max(rows, box.level + 1)];
    }
  }
  return { boxes, width: right + 3 * MARGIN, height: rows * PITCH - MARGIN / 2 };
}

// A row is sorted by where its tasks' sources are, which keeps most edges from
// crossing, and each box is put as close to below them as its neighbours allow.
function layOutGroup(group, widthOf) {
  const boxes = new Map();
  const rows = [...Map.groupBy(group, (task) => task.depth)].sort(([a], [b]) => a - b).map(([, row]) => row);
  const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / Math.max(1, numbers.length);
  rows.forEach((row, level) => {
    const placed = row.map((task) => ({
      task, level, width: widthOf(task), y: MARGIN + level * PITCH,
      wish: mean(task.sources.filter((source) => boxes.has(source)).map((source) => boxes.get(source).x)),
    })).sort((a, b) => a.wish - b.wish);
    let edge = -Infinity;
    for (const box of placed) {
      box.x = Math.max(box.wish, edge + GAP + box.width / 2);
      edge = box.x + box.width / 2;
    }
    const drift = mean(placed.map((box) => box.x - box.wish));
    for (const box of placed) boxes.set(box.task, Object.assign(box, { x: box.x - drift }));
  });
  return [...boxes.values()];
}

// A task's title is its name up to a remark in brackets. Tasks that would share
// a title get none, since marking the wrong one would mislead.
function giveTitles() {
  for (const [title, holders] of Map.groupBy(tasks, (task) => task.name.split(" (")[0])) {
    if (holders.length === 1) holders[0].title = title;
  }
}

// A text names a task if it has its title as whole words: "starts node 1" names "node 1 (stream 0)".
function names(text, task) {
  const inWord = (letter) => /[\p{L}\p{N}_]/u.test(letter ?? "");
  for (let at = task.title ? text.indexOf(task.title) : -1; at >= 0; at = text.indexOf(task.title, at + 1)) {
    if (!inWord(text[at - 1]) && !inWord(text[at + task.title.length])) return true;
  }
  return false;
}

// tasksNamedIn lists them as the text does, so its subject comes first.
function tasksNamedIn(text) {
  return tasks.filter((task) => names(text, task)).sort((a, b) => text.indexOf(a.title) - text.indexOf(b.title));
}
