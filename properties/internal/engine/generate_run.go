package engine

// drawRun is a small state machine over the depth of scopes.
func (g *generator) drawRun() Run {
	var run Run
	count := g.size(g.lengths...)
	if g.params.Large {
		count *= pick(g.dice, 1, 4, 20)
	}
	depth := 0
	for len(run.Operations) < count {
		switch {
		case g.outputs > 0 && depth == 0 && g.chance(85-g.errors), g.outputs > 0 && depth < 4 && g.chance(8):
			run.Operations = append(run.Operations, Operation{Do: Open})
			depth++
			count++
		case depth > 0 && g.chance(22):
			run.Operations = append(run.Operations, Operation{Do: Close})
			depth--
		default:
			run.Operations = append(run.Operations, g.drawWork(depth > 0)...)
		}
	}
	if g.chance(g.faults) {
		g.drawFaults(&run)
	}
	return run
}

func (g *generator) drawWork(inScope bool) []Operation {
	switch {
	case g.chance(g.waits):
		// The last leaves the engine empty for a moment.
		return pick(g.dice,
			[]Operation{{Do: Wait}}, []Operation{{Do: Pause}}, []Operation{{Do: Idle}}, []Operation{{Do: Wait}, {Do: Pause}})
	case g.chance(g.launches):
		return []Operation{{Launch: g.drawLaunch()}}
	case g.chance(g.joins):
		return submitAll(g.drawJoin(50))
	}
	return submitAll([]Task{g.drawTask(inScope || g.chance(2*g.errors))})
}

func submitAll(tasks []Task) []Operation {
	operations := make([]Operation, len(tasks))
	for i := range tasks {
		operations[i].Task = &tasks[i]
	}
	return operations
}

func (g *generator) drawFaults(run *Run) {
	for range pick(g.dice, g.faultCounts...) {
		if g.chance(g.stops) {
			at := pick(g.dice, len(run.Operations), g.below(len(run.Operations)+1))
			rest := append([]Operation{{Do: pick(g.dice, Cancel, Cancel, CancelAside, CancelAside, GiveUp, Panic, FailDevice, FailDeviceAtStop)}}, run.Operations[at:]...)
			run.Operations = append(run.Operations[:at], rest...)
			continue
		}
		run.Faults = append(run.Faults, Fault{Kind: pick(g.dice, g.faultKinds...), Kernel: g.below(1000)})
	}
}

func (g *generator) drawLaunch() *Launch {
	launch := &Launch{Graph: g.below(len(g.input.Graphs)), Scalar: g.below(4), After: g.drawAfter(), RecordAgain: g.chance(10)}
	if g.chance(50) {
		launch.Graph = 0 // runs of one graph make affine replays
	}
	rotation := g.below(3)
	for range g.input.Graphs[launch.Graph].Parameters {
		view := g.drawView()
		if g.chance(90) {
			view.Buffer = rotation // which gives each parameter a buffer of its own
		}
		launch.Views = append(launch.Views, view)
	}
	if g.chance(g.errors) {
		launch.Mistake = pick(g.dice, PastTheEnd, NegativeOffset, ClosedOutput, ForeignOutput, ForeignHandle, UnknownScalar, MissingView, ShortView)
	}
	return launch
}

func (g *generator) drawTask(mayOutput bool) Task {
	task := g.drawKernel()
	task.After = g.drawAfter()
	for len(task.Arguments) < 3 && g.chance(g.views>>len(task.Arguments)) {
		task.Arguments = append(task.Arguments, g.drawArgument())
	}
	if g.chance(g.longLists) { // which the engine does not keep for the next task as it does short ones
		for range g.edge(32, 128) {
			task.Arguments = append(task.Arguments, Argument{Access: Read, View: g.drawView(), Length: 1})
		}
	}
	if g.chance(g.outputs) {
		access := pick(g.dice, Read, Read, Read, Write, ReadWrite)
		task.Arguments = append(task.Arguments, Argument{Access: access, View: View{Output: g.between(1, 3)}, Length: pick(g.dice, 1, 64, 1000)})
	}
	for outputs := 0; mayOutput && outputs < 3 && g.chance(g.outputs>>(2*outputs)); outputs++ {
		at := g.below(len(task.Arguments) + 1)
		rest := append([]Argument{{Access: Output, Length: g.drawOutputSize()}}, task.Arguments[at:]...)
		task.Arguments = append(task.Arguments[:at], rest...)
	}
	if g.chance(g.partialWrites) {
		task.Skip, task.Limit = pick(g.dice, 0, 1, 64, 64, 128), pick(g.dice, 0, 0, 1, 64)
	}
	if g.chance(g.errors) {
		// Only these two refusals depend on what came before, so they get more tries.
		task.Mistake = pick(g.dice, ClosedOutput, ForeignOutput)
		if g.chance(65) {
			task.Mistake = Mistake(g.between(int(PastTheEnd), int(UnknownScalar)))
		}
	}
	return task
}

func (g *generator) drawArgument() Argument {
	argument := Argument{Access: pick(g.dice, Read, Read, Write, ReadWrite), View: g.drawView()}
	argument.Length = pick(g.dice, 0, 1, 1, 2, 2, 3, 4, 8, 200)
	if g.chance(g.tiles) {
		argument.Stride = pick(g.dice, g.strides...)
		argument.Width, argument.Length = pick(g.dice, 1, g.between(1, argument.Stride)), g.between(1, 4)*argument.Stride
	}
	return argument
}

// drawKernel returns a task that depends on nothing.
func (g *generator) drawKernel() Task {
	task := Task{Shape: pick(g.dice, g.shapes...), SyncStart: g.chance(g.gangs), Scalar: g.below(4)}
	room := modelShapes[task.Shape].Room(g.input.Clusters)
	switch {
	case task.SyncStart && g.chance(g.errors):
		task.ExtraBlocks = room
	case task.SyncStart:
		task.ExtraBlocks = pick(g.dice, room-1, room-1, room/2, g.below(room))
	case g.input.Schedulers > fewSchedulers && g.chance(g.blocks):
		task.ExtraBlocks = g.input.Schedulers - 1
	case g.chance(g.blocks):
		task.ExtraBlocks = pick(g.dice, 1, 2, 3, room-1, room, 2*room)
	}
	task.ExtraBlocks = min(task.ExtraBlocks, maxBlocks)
	if task.ExtraBlocks > 0 || task.Shape >= MIX {
		task.Busy = g.below(3 * (1 + task.ExtraBlocks))
	}
	if g.chance(g.pauses) {
		task.PauseMicros, task.AllPause = pick(g.dice, g.pauseLengths...), g.chance(g.allPause)
	}
	if g.chance(g.yields) {
		task.Yields = g.between(1, 2)
	}
	return task
}

func (g *generator) drawAfter() []int {
	var after []int
	for len(after) < 4 && g.chance(g.edges>>len(after)) {
		// The slot of the task one window back is the one being recycled.
		after = append(after, pick(g.dice, 0, 0, 1, 2, 1<<g.input.WindowBits-1, g.below(20)))
	}
	return after
}

func (g *generator) drawView() View {
	view := View{Buffer: pick(g.dice, 0, 0, 0, 1, 2), Offset: pick(g.dice, 0, g.below(4), g.below(8), g.below(100))}
	if g.chance(g.outputs / 2) {
		view.Output = g.between(1, 4)
	}
	return view
}

func (g *generator) drawOutputSize() int {
	whole := max(g.input.HeapLines, 2) * lineBytes
	if g.chance(g.errors) {
		return whole + 1
	}
	return pick(g.dice, 0, 1, 8, 63, 64, 64, 65, 128, 192, whole/2, whole)
}

// drawJoin returns a slow task, many that wait for it, and one that waits for
// all of those: by explicit edges, by writing what they read, or by reading what they write.
// It is wide that often in a hundred.
func (g *generator) drawJoin(wide int) []Task {
	width := pick(g.dice, 2, 2, 3, 4)
	if g.chance(wide) {
		width = g.edge(8, 64)
	}
	if g.params.Large && g.chance(10) {
		width = g.edge(128, 512)
	}
	tasks := []Task{{Shape: AIC, PauseMicros: pick(g.dice, 0, 5, 5)}}
	join, way := g.drawKernel(), g.below(4)
	for i := range width {
		branch := Task{Shape: pick(g.dice, g.shapes...), After: []int{i}}
		if g.chance(g.pauses) {
			branch.PauseMicros = pick(g.dice, g.pauseLengths...)
		}
		switch way {
		case 0:
			branch.Arguments = []Argument{{Access: Read, Length: 1}}
			join.Arguments = []Argument{{Access: Write, Length: 2}}
		case 1:
			branch.Arguments = []Argument{{Access: Write, View: View{Offset: i}, Length: 1}}
			join.Arguments = []Argument{{Access: Read, Length: width}}
		default:
			join.After = append(join.After, i)
		}
		tasks = append(tasks, branch)
	}
	return append(tasks, join)
}
