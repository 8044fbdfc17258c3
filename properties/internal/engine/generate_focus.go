package engine

// A case with more than fewSchedulers is only about whether each of them gets work.
const fewSchedulers = 8

// focus lines several settings up, for kinds of situation that independent
// choices would seldom make. Races get short runs, which get more schedules.
func (g *generator) focus() {
	if g.input.Schedulers > fewSchedulers {
		g.occupyThreads()
		return
	}
	if g.input.Clusters > 20 {
		g.focusOnWidth()
		return
	}
	focuses := []func(){
		g.focusOnConflicts, g.focusOnGangs, g.focusOnFailures, g.focusOnShutdown,
		g.focusOnStalls, g.focusOnRefusals, g.focusOnSharing, g.focusOnLaunches, g.focusOnJoins, g.focusOnIdling,
		g.focusOnTiles, g.focusOnLoneWalks,
	}
	if g.chance(15) {
		g.focusOnWalks()
		g.faults, g.recoveries = pick(g.dice, 0, 0, 100), 15
		g.input.StallMicros = pick(g.dice, 0, 1000)
		return
	}
	if g.chance(60) {
		pick(g.dice, focuses...)()
	}
	if g.chance(20) {
		g.replayOnDefaults()
	}
	if g.faults == 0 && g.chance(20) {
		// Most focuses switch failures off, but each mechanism must also let go when a run fails in the middle of it.
		g.faults, g.recoveries = 100, 15
	}
}

// replayOnDefaults moves any other focus to what most programs do, and the engine has
// a fast path for: launches of graphs that fork into small nodes, on the default device.
func (g *generator) replayOnDefaults() {
	in := g.input
	in.Workers, in.InFlight, in.Profiler = 0, 0, nil
	in.WindowBits, in.HeapLaunches = pick(g.dice, 0, 0, 1, 2), g.between(1, 2)
	g.launches, g.joins, g.edges, g.errors, g.outputs = 90, 50, pick(g.dice, 30, 70), 0, 0
	g.lengths, g.blocks, g.gangs = []int{1, 2, 3, 5}, min(g.blocks, 30), min(g.gangs, 30)
	g.shapes = pick(g.dice, []Shape{AIC}, []Shape{AIC, AIV, Dummy}, []Shape{AIC, AIC, AIV, AIV, Dummy, MIX, BothAIV})
}

// focusOnWidth fills the device, since its last clusters get work only when all before them are busy.
func (g *generator) focusOnWidth() {
	if g.chance(85) {
		g.input.InFlight, g.blocks, g.joins = 1000, 100, 0
		g.shapes = append([]Shape{MIX, AICAndAIV1, BothAIV}, g.shapes...)
	}
}

// focusOnConflicts has many tasks meet on a few bytes, while the oldest of them are reclaimed.
func (g *generator) focusOnConflicts() {
	in := g.input
	in.WindowBits = g.between(1, 4)
	in.Buffers = []int{pick(g.dice, 1, 2, 4) << in.WindowBits / 2}
	g.views, g.pauses, g.lengths = 100, 50, []int{2 << in.WindowBits, 3 << in.WindowBits}
	g.shapes, g.runs = []Shape{Dummy, AIC, AIV}, []int{1}
	g.joins, g.blocks, g.gangs, g.waits, g.launches, g.faults = 0, 0, 0, 0, 0, 0
}

// focusOnTiles is focusOnConflicts among the tiles of a small matrix.
func (g *generator) focusOnTiles() {
	g.focusOnConflicts()
	g.tiles, g.input.Buffers = 85, []int{pick(g.dice, 12, 16, 25)}
}

// focusOnLaunches replays graphs that have joins, among tasks that share their boundary.
func (g *generator) focusOnLaunches() {
	g.race(3, 4, 6)
	in := g.input
	in.HeapLines, in.HeapLaunches = pick(g.dice, 0, 0, 2), g.between(1, 2)
	g.launches, g.views, g.edges, g.outputs, g.gangs = 65, 90, 70, pick(g.dice, 0, 70), 0
	if in.HeapLines == 0 && g.outputs > 0 {
		in.HeapLaunches++ // so that a launch fits beside the output that it is given
	}
}

// focusOnGangs has several schedulers each want a drain.
func (g *generator) focusOnGangs() {
	g.race(2, 3, 4)
	g.gangs, g.edges, g.views = pick(g.dice, 75, 100), pick(g.dice, 0, 0, 30), 0
	g.shapes = pick(g.dice, []Shape{AIC}, []Shape{AIV}, []Shape{AIC, AIV}, []Shape{AIC, MIX})
}

// focusOnFailures has kernels fail at about the same time, on different threads.
func (g *generator) focusOnFailures() {
	g.race(2, 2, 3, 4)
	g.faults, g.stops, g.faultCounts = 100, 10, []int{2, 4, 6}
	g.faultKinds = []FaultKind{Fails, Fails, Fails, Panics, Exits}
	g.edges, g.views, g.gangs, g.pauses = pick(g.dice, 0, 30), 0, 0, pick(g.dice, 0, 0, 100)
	g.pauseLengths = []int{1}
	if g.chance(25) {
		g.drawProfiler()
	}
}

// focusOnShutdown ends a run early or late, and lets whatever it leaves behind meet the next.
func (g *generator) focusOnShutdown() {
	g.input.WindowBits = 0
	g.lengths, g.runs, g.faults, g.stops, g.faultCounts = []int{0, 1, 1, 2}, []int{1}, 100, 80, []int{1}
	g.recoveries, g.joins, g.blocks, g.errors, g.waits, g.outputs, g.launches = 100, 0, 0, 0, 0, 0, g.launches/3
}

// focusOnStalls has kernels that are slow, too slow, or stuck.
func (g *generator) focusOnStalls() {
	g.input.StallMicros, g.lengths, g.joins, g.waits = 1000, []int{1, 2, 4, 6}, 0, pick(g.dice, 0, 40)
	g.faults, g.stops, g.faultKinds = 70, 5, []FaultKind{Hangs, Hangs, Overstays, Fails}
	g.pauses, g.pauseLengths = pick(g.dice, 0, 60), []int{400, 900, 1100, 1500}
	if g.chance(45) { // kernels that end just as the watchdog looks, stalls the run or gives up on it
		g.pauses, g.pauseLengths = 80, []int{250, 750, 1000, 1250, 2000, 2250}
	}
	if g.chance(30) { // a stall that meets every other way to fail, with work left to skip
		g.faults, g.stops, g.faultCounts, g.waits = 100, 40, []int{2, 3, 4}, pick(g.dice, 0, 60)
		g.faultKinds = []FaultKind{Hangs, Overstays, Overstays, Fails, Panics, Cancels, Exits}
	}
	if g.chance(30) { // the shortcut of the defaults keeps the watchdog informed in its own way
		g.input.Workers, g.input.InFlight, g.input.Profiler, g.blocks = 0, 0, nil, 0
	}
	if g.chance(30) { // a task that outlasts the limit, although none of its blocks does
		g.faults, g.blocks, g.pauses, g.allPause, g.pauseLengths = 0, 100, 100, 100, []int{400, 900}
	}
}

// focusOnRefusals opens and closes scopes between requests that are often unsound.
func (g *generator) focusOnRefusals() {
	g.errors, g.outputs, g.lengths, g.runs = 35, 70, []int{4, 6, 12}, []int{1, 2}
	g.joins, g.blocks, g.faults = 0, 0, 0
}

// focusOnSharing makes many tasks ready at once, for schedulers to take from each other.
func (g *generator) focusOnSharing() {
	g.race(1, 2)
	g.input.WindowBits, g.joins, g.blocks, g.gangs = 6, 70, pick(g.dice, 0, 50), 0
}

// focusOnIdling has slow kernels become ready while schedulers are parked, or about to park.
func (g *generator) focusOnIdling() {
	g.race(2, 3, 4, 6)
	if in := g.input; g.params.Clusters == 0 && g.params.Schedulers == 0 {
		in.Schedulers = g.between(2, 4)
		in.Clusters = in.Schedulers
	}
	g.input.WindowBits, g.joins, g.edges = 5, pick(g.dice, 0, 30), pick(g.dice, 0, 70)
	g.occupyThreads()
}

// occupyThreads makes every kernel call slow, so that work which is left waiting shows.
func (g *generator) occupyThreads() {
	g.pauses, g.allPause, g.pauseLengths = 100, 100, []int{1, 2, 10}
	g.views, g.gangs, g.faults, g.blocks = 0, 0, 0, pick(g.dice, 0, 50, 100)
	if in := g.input; g.chance(70) {
		in.Workers, in.InFlight = 0, pick(g.dice, 0, 0, 1)
	}
	if g.input.Schedulers > fewSchedulers {
		g.blocks, g.joins, g.launches, g.shapes, g.runs = 100, 0, 0, []Shape{AIC}, []int{1}
	}
}

// focusOnJoins makes one join, with room in the window for all of its branches.
func (g *generator) focusOnJoins() {
	g.input.WindowBits, g.joins, g.lengths, g.runs = 7, 100, []int{1}, []int{1}
	g.shapes, g.launches, g.waits, g.faults = []Shape{Dummy, AIC, AIV}, 0, 0, 0
}

// race sets up short runs on several schedulers that all have cores, with little else going on.
func (g *generator) race(lengths ...int) {
	if in := g.input; g.params.Clusters == 0 && g.params.Schedulers == 0 {
		in.Schedulers = pick(g.dice, 2, 2, 2, 3)
		in.Clusters = in.Schedulers + pick(g.dice, 0, 0, 1)
	}
	g.input.WindowBits = max(g.input.WindowBits, 2)
	g.lengths, g.runs, g.shapes = lengths, []int{1}, pick(g.dice, g.shapes, []Shape{AIC}, []Shape{AIV})
	g.joins, g.blocks, g.outputs, g.errors, g.waits, g.faults = 0, 0, 0, 0, 0, 0
	if g.chance(70) {
		g.launches = 0
	}
}
