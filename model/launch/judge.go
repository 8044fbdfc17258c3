package launch

import (
	"fmt"
	"slices"
)

// A Violation is an event that the model does not allow.
type Violation struct {
	Invariant string
	Cause     string // constant for each kind of mistake
	Message   string
}

func violationf(invariant, cause, format string, args ...any) *Violation {
	return &Violation{invariant, cause, fmt.Sprintf(format, args...)}
}

// A Block names one call of a kernel. Launches are numbered from 0 in the order
// they were made.
type Block struct{ Launch, Node, Index int }

func (b Block) String() string {
	return fmt.Sprintf("block %d of node %d in launch %d", b.Index, b.Node, b.Launch)
}

type progress int

const (
	waiting progress = iota
	running
	finished
	failed
)

// instance is a graph and what its plan adds to the edges.
type instance struct {
	graph    Graph
	streamOf []int       // by node
	ahead    map[int]int // by node: the kernel just before it on its stream, if any
}

type record struct {
	*instance
	number, graphNumber, stream, buffer int

	begun    bool
	blocks   [][]progress // by node
	complete []bool       // by node; remembers the answers of isComplete
	// follows are the previous launches of the same graph and on the same stream.
	followsGraph, followsStream *record
	// excused means that a kernel failed in this launch or in an earlier one
	// of the same batch, so that some kernels may never run.
	excused bool
	skipped bool       // the failure was in an earlier launch, so none may run
	closed  *Violation // set once something relied on this launch being over
}

// A Judge follows a history of launches and kernel calls. Each method returns
// nil if the event is allowed.
type Judge struct {
	instances  []*instance
	launches   []*record
	lastLaunch map[int]*record   // by graph
	batch      map[int][]*record // by stream: its launches since it was last synchronized
	failures   map[int][]Block   // by stream, since it was last synchronized
	noticed    map[int]bool      // by stream: time has passed since one of those
	running    int               // kernel calls
	rested     int               // the launches before this were over at the last Rest
}

// NewJudge returns a judge for launches of the given graphs.
func NewJudge(graphs []Graph) *Judge {
	j := &Judge{lastLaunch: map[int]*record{}, batch: map[int][]*record{}, failures: map[int][]Block{}, noticed: map[int]bool{}}
	for _, graph := range graphs {
		plan := graph.Plan()
		in := &instance{graph: graph, streamOf: StreamsByNode(plan), ahead: map[int]int{}}
		last := map[int]int{} // by stream
		for _, segment := range plan {
			for _, node := range segment.Nodes {
				if ahead, ok := last[segment.Stream]; ok {
					in.ahead[node] = ahead
				}
				if graph[node].Blocks > 0 {
					last[segment.Stream] = node
				}
			}
		}
		j.instances = append(j.instances, in)
	}
	return j
}

// Launch records that a graph is about to be launched on a stream, with one of
// the graph's buffers as its boundary.
func (j *Judge) Launch(graph, stream, buffer int) {
	in := j.instances[graph]
	doomed := len(j.failures[stream]) > 0
	r := &record{
		instance: in, number: len(j.launches), graphNumber: graph, stream: stream, buffer: buffer,
		complete: make([]bool, len(in.graph)), followsGraph: j.lastLaunch[graph], excused: doomed, skipped: doomed,
	}
	for _, node := range in.graph {
		r.blocks = append(r.blocks, make([]progress, node.Blocks))
	}
	if batch := j.batch[stream]; len(batch) > 0 {
		r.followsStream = batch[len(batch)-1]
	}
	j.launches = append(j.launches, r)
	j.lastLaunch[graph] = r
	j.batch[stream] = append(j.batch[stream], r)
}

// Start judges the beginning of a kernel call.
func (j *Judge) Start(b Block) *Violation {
	if !j.exists(b) {
		return violationf("once", "unknown block", "%v ran, but was never launched", b)
	}
	r := j.launches[b.Launch]
	switch {
	case r.blocks[b.Node][b.Index] != waiting:
		return violationf("once", "ran twice", "%v started a second time", b)
	case r.closed != nil:
		return violationf(r.closed.Invariant, r.closed.Cause, "%v started after %s", b, r.closed.Message)
	case r.skipped:
		return violationf("model", "ran after failure", "%v started, though an earlier launch on its stream had failed", b)
	}
	if !r.begun {
		if v := r.closeEarlier(fmt.Sprintf("node %d of launch %d started", b.Node, b.Launch)); v != nil {
			return v
		}
		r.begun = true
	}
	if v := r.mayStart(b); v != nil {
		return v
	}
	// Another of the launch's streams may take a moment to notice a failure, but not the one that had it.
	for _, failed := range j.failures[r.stream] {
		if j.noticed[r.stream] || failed.Launch == b.Launch && r.streamOf[failed.Node] == r.streamOf[b.Node] {
			return violationf("model", "ran after failure", "%v started, though %v had failed", b, failed)
		}
	}
	r.blocks[b.Node][b.Index] = running
	j.running++
	return nil
}

// Context judges what a kernel call, which Start allowed, sees of its context.
func (j *Judge) Context(b Block, cancelled bool) *Violation {
	stream := j.launches[b.Launch].stream
	switch failures := j.failures[stream]; {
	case cancelled && len(failures) == 0:
		return violationf("model", "cancelled without a failure", "%v has a cancelled context, but nothing on launch stream %d has failed", b, stream)
	case !cancelled && j.noticed[stream]:
		return violationf("live", "not cancelled", "%v has a live context, long after %v failed", b, failures[0])
	}
	return nil
}

// Rest judges a time during which no thread could act. Every failure has been
// noticed by then, and if no kernel is running, no launch has any left to run.
func (j *Judge) Rest() *Violation {
	for stream := range j.failures {
		j.noticed[stream] = true
	}
	for ; j.running == 0 && j.rested < len(j.launches); j.rested++ {
		if v := j.launches[j.rested].close("live", "launch left waiting", "every stream fell idle"); v != nil {
			return v
		}
	}
	return nil
}

func (j *Judge) exists(b Block) bool {
	within := func(index, length int) bool { return 0 <= index && index < length }
	return within(b.Launch, len(j.launches)) &&
		within(b.Node, len(j.launches[b.Launch].blocks)) &&
		within(b.Index, len(j.launches[b.Launch].blocks[b.Node]))
}

// mayStart checks the block against the rest of its own launch.
func (r *record) mayStart(b Block) *Violation {
	for _, predecessor := range r.graph[b.Node].After {
		if !r.isComplete(predecessor) {
			return violationf("order", "started early", "%v started on stream %d before node %d, on stream %d, had finished",
				b, r.streamOf[b.Node], predecessor, r.streamOf[predecessor])
		}
	}
	if ahead, ok := r.ahead[b.Node]; ok && !r.isComplete(ahead) {
		return violationf("fifo", "segment overtook", "%v overtook node %d on stream %d", b, ahead, r.streamOf[b.Node])
	}
	return nil
}

// isComplete reports whether the node's blocks have all finished. A node with
// no kernel is complete once its predecessors are.
func (r *record) isComplete(node int) bool {
	if !r.complete[node] {
		r.complete[node] = !slices.ContainsFunc(r.blocks[node], func(p progress) bool { return p != finished }) &&
			!slices.ContainsFunc(r.graph[node].After, func(predecessor int) bool { return !r.isComplete(predecessor) })
	}
	return r.complete[node]
}

// closeEarlier demands that the launches which this one follows are over.
func (r *record) closeEarlier(event string) *Violation {
	if v := r.followsGraph.close("generation", "launches share signals", event); v != nil {
		return v
	}
	return r.followsStream.close("fifo", "launch overtook", event)
}

// close demands that the launch is over, along with all that it follows, and
// forbids its remaining kernels from starting later.
func (r *record) close(invariant, cause, event string) *Violation {
	if r == nil || r.closed != nil {
		return nil
	}
	if v := r.closeEarlier(event); v != nil {
		return v
	}
	for node, blocks := range r.blocks {
		for index, p := range blocks {
			if p == running || p == waiting && !r.excused {
				return violationf(invariant, cause, "%s before %v had finished", event, Block{r.number, node, index})
			}
		}
	}
	r.closed = &Violation{invariant, cause, event}
	return nil
}

// Running returns the number of kernel calls under way.
func (j *Judge) Running() int { return j.running }

// Finish records that a kernel call, which Start allowed, returned nil.
func (j *Judge) Finish(b Block) {
	j.launches[b.Launch].blocks[b.Node][b.Index] = finished
	j.running--
}

// Fail records that a kernel call, which Start allowed, failed or panicked.
func (j *Judge) Fail(b Block) {
	r := j.launches[b.Launch]
	r.blocks[b.Node][b.Index] = failed
	j.running--
	j.failures[r.stream] = append(j.failures[r.stream], b)
	for _, later := range j.batch[r.stream] {
		later.excused = later.excused || later.number >= r.number
		later.skipped = later.skipped || later.number > r.number
	}
}

// Synchronize judges the return of a wait for a stream. blamed is the block
// whose error the wait returned, or nil. Of several failures, any may win.
func (j *Judge) Synchronize(stream int, blamed *Block) *Violation {
	batch, failures := j.batch[stream], j.failures[stream]
	delete(j.batch, stream)
	delete(j.failures, stream)
	delete(j.noticed, stream)
	for _, r := range batch {
		if v := r.close("once", "not run", fmt.Sprintf("the wait for launch stream %d returned", stream)); v != nil {
			return v
		}
	}
	switch {
	case blamed == nil && len(failures) > 0:
		return violationf("model", "error lost", "launch stream %d reported no error, but %v failed", stream, failures[0])
	case blamed != nil && !slices.Contains(failures, *blamed):
		return violationf("model", "wrong error", "launch stream %d blamed %v, which is not among its new failures", stream, *blamed)
	}
	return nil
}
