package engine

// Input is one case: an engine's configuration and the runs made on it. Zero is
// the simplest value of every field, and references are relative or taken modulo
// what exists, so that an input stays valid when the shrinker deletes from it.
type Input struct {
	Clusters     int  `json:"clusters"`
	Schedulers   int  `json:"schedulers"`
	SerialAssign bool `json:"serial_assign,omitempty"`
	Workers      int  `json:"workers,omitempty"`   // 0: schedulers run the kernels
	InFlight     int  `json:"in_flight,omitempty"` // 0: the engine's default
	Spins        int  `json:"spins,omitempty"`
	Slice        int  `json:"slice,omitempty"`        // 0: the engine's default
	StallMicros  int  `json:"stall_micros,omitempty"` // 0: no stall report
	Unobserved   bool `json:"unobserved,omitempty"`   // no Observer, so only what a caller sees is judged

	// The heap holds HeapLines lines of 64 bytes and HeapLaunches launches of the
	// largest graph, so that exact fits outlive a change of the storage's layout.
	HeapLines    int  `json:"heap_lines"`
	HeapLaunches int  `json:"heap_launches,omitempty"`
	WindowBits   int  `json:"window_bits"`         // the window is 2 to this power
	HeapFill     int  `json:"heap_fill,omitempty"` // the byte that the heap starts full of
	Poison       bool `json:"poison,omitempty"`    // overwrite outputs as they are released

	Profiler *Profiler `json:"profiler,omitempty"`
	// Misuse first tries configurations that must be refused.
	Misuse bool `json:"misuse,omitempty"`

	Buffers []int   `json:"buffers,omitempty"` // sizes of the caller's memory
	Graphs  []Graph `json:"graphs,omitempty"`
	Runs    []Run   `json:"runs"`
}

// Profiler sizes the profiler. Zero takes its default.
type Profiler struct {
	BufferRecords int `json:"buffer_records"`
	Buffers       int `json:"buffers"`
	HostRing      int `json:"host_ring"`
}

// Graph is a body of tasks, recorded before the first run.
type Graph struct {
	Parameters []Parameter `json:"parameters,omitempty"`
	Nodes      []Task      `json:"nodes"`
}

// Parameter is a boundary buffer. Every graph also takes one scalar.
type Parameter struct {
	Size   int    `json:"size"`
	Access Access `json:"access"`
}

// Run is one call of Engine.Run.
type Run struct {
	Operations []Operation `json:"operations"`
	Faults     []Fault     `json:"faults,omitempty"`
}

// Operation is one thing that a run's body does: it submits a task, or else
// launches a graph, or else does what Do says.
type Operation struct {
	Task   *Task   `json:"task,omitempty"`
	Launch *Launch `json:"launch,omitempty"`
	Do     Verb    `json:"do,omitempty"`
	// Repeats is how often it is done again at once.
	Repeats int `json:"repeats,omitempty"`
}

// Task is a task or a node.
type Task struct {
	Name        string     `json:"name,omitempty"`
	Shape       Shape      `json:"shape"`
	ExtraBlocks int        `json:"extra_blocks,omitempty"` // beyond the first
	SyncStart   bool       `json:"sync_start,omitempty"`
	Arguments   []Argument `json:"arguments,omitempty"`
	After       []int      `json:"after,omitempty"` // 0 is the task before, 1 the one before that
	Scalar      int        `json:"scalar,omitempty"`
	NoScalar    bool       `json:"no_scalar,omitempty"` // a node does not take its launch's
	Mistake     Mistake    `json:"mistake,omitempty"`

	// One call of the kernel is busy: it pauses and does the hashing. All of them yield.
	Busy        int  `json:"busy,omitempty"`
	PauseMicros int  `json:"pause_micros,omitempty"`
	AllPause    bool `json:"all_pause,omitempty"` // not only the busy call
	Yields      int  `json:"yields,omitempty"`
	Skip        int  `json:"skip,omitempty"`  // bytes left unwritten at the start of what it writes
	Limit       int  `json:"limit,omitempty"` // the most bytes written after those; 0 for no limit
}

// Argument is a view with an access. An output gives only its Length.
type Argument struct {
	Access Access `json:"access"`
	View
	Length int `json:"length"`
	// With a Stride it is a tile: as many rows of Width bytes as lie within Length.
	Width  int `json:"width,omitempty"`
	Stride int `json:"stride,omitempty"`
}

// View names where an argument starts. It is moved and cut to fit its buffer.
type View struct {
	Buffer int `json:"buffer,omitempty"` // of the input, or a parameter of the graph
	Output int `json:"output,omitempty"` // instead: 1 is the latest output still valid, 2 the one before
	Offset int `json:"offset,omitempty"`
}

// Launch submits a graph.
type Launch struct {
	Graph int `json:"graph"`
	// Views has one for each parameter. Parameter i counts buffers from buffer i.
	Views       []View  `json:"views,omitempty"`
	Scalar      int     `json:"scalar,omitempty"`
	After       []int   `json:"after,omitempty"`
	RecordAgain bool    `json:"record_again,omitempty"` // which must find the same Definition
	Mistake     Mistake `json:"mistake,omitempty"`
}

// Fault makes one kernel of a run misbehave.
type Fault struct {
	Kind   FaultKind `json:"kind"`
	Kernel int       `json:"kernel"` // counts the tasks and nodes that have one
}

// Operations counts what the runs do, and the nodes recorded for them.
func (in *Input) Operations() int {
	count := 0
	for _, graph := range in.Graphs {
		count += len(graph.Nodes)
	}
	for _, run := range in.Runs {
		count += run.length() + len(run.Faults)
	}
	return count
}

// length counts the operations with their repeats.
func (r *Run) length() int {
	count := len(r.Operations)
	for i := range r.Operations {
		count += r.Operations[i].Repeats
	}
	return count
}

// unrolled yields each operation as often as it is done.
func (r *Run) unrolled(yield func(int, *Operation) bool) {
	done := 0
	for i := range r.Operations {
		for range 1 + r.Operations[i].Repeats {
			if !yield(done, &r.Operations[i]) {
				return
			}
			done++
		}
	}
}
