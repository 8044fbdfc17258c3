
// Keys and buttons, and the start. The page opens on the failing step.

const sameThread = (entry) => entry.thread === entries[selection.index].thread;
const moves = {
  ArrowLeft: () => selection.set(selection.index - 1),
  ArrowRight: () => selection.set(selection.index + 1),
  ArrowUp: () => selection.seek(-1, steps.passes),
  ArrowDown: () => selection.seek(1, steps.passes),
  "[": () => selection.seek(-1, sameThread),
  "]": () => selection.seek(1, sameThread),
  PageUp: () => selection.set(selection.index - timeline.columns),
  PageDown: () => selection.set(selection.index + timeline.columns),
  Home: () => selection.set(0),
  End: () => selection.set(entries.length - 1),
  f: () => selection.set(data.failing < 0 ? entries.length - 1 : data.failing),
};
moves.F = moves.f;

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("#find, pre") || !moves[event.key]) return;
  event.preventDefault();
  moves[event.key]();
});
byId("previous").addEventListener("click", moves.ArrowLeft);
byId("next").addEventListener("click", moves.ArrowRight);
byId("to-failure").addEventListener("click", moves.f);
byId("to-failure").hidden = data.failing < 0;
if (!data.heaps.some(({ view }) => view.blocks?.length)) data.heaps = [];
byId("state").hidden = data.heaps.length + data.cores.length === 0;

followViews("heap", data.heaps, (view) => heap.draw(view));
followViews("cores", data.cores, (view) => cores.draw(view));
timeline.start();
timeline.draw(); // the panels below get the height that it leaves
steps.start();
graph.start();
moves.f();
