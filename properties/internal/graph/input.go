package graph

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/picture"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/properties/internal/words"
)

// blockBytes is the unit in which a case measures the heap.
const blockBytes = 64

// Limits on a case, far above what is generated.
const (
	maxHeapBlocks = 1 << 14
	maxBytes      = 1 << 12 // of a parameter or an output
	maxList       = 256     // of graphs, arguments, scalars and the like
	maxNodes      = 1024
	maxScript     = 2000
	maxCrowd      = 1 << 14
	maxViewOffset = 64
	maxMargin     = 1 << 17
)

// Input is a heap, graphs that are recorded in order, and a script that launches them.
// An index is taken modulo what exists, and whatever has nothing to name is skipped.
type Input struct {
	HeapBlocks int `json:"heap_blocks"` // of 64 bytes
	Window     int `json:"window"`
	Slice      int `json:"slice"`
	// Garbage is the byte that fills the heap at first.
	Garbage uint8 `json:"garbage,omitempty"`
	// Misuse first tries signatures and arguments that must be refused.
	Misuse bool `json:"misuse,omitempty"`
	// Stretch also records each graph with sizes of gigabytes.
	Stretch bool `json:"stretch,omitempty"`
	// Margin is how many unused bytes each of the caller's buffers starts with.
	Margin int `json:"margin,omitempty"`
	// Crowd is a number of further graphs, of one node each, that share the cache.
	Crowd  int         `json:"crowd,omitempty"`
	Graphs []Graph     `json:"graphs"`
	Script []Operation `json:"script,omitempty"`
}

// A Graph is a signature and a body.
type Graph struct {
	Parameters []Parameter `json:"parameters,omitempty"`
	Scalars    int         `json:"scalars,omitempty"`
	MaxNodes   int         `json:"max_nodes,omitempty"` // 0: the default
	Nodes      []Node      `json:"nodes"`
}

// A Parameter is a boundary buffer.
type Parameter struct {
	Bytes  int    `json:"bytes"`
	Access Access `json:"access"`
}

// A Node is one task of a body.
type Node struct {
	Name      string     `json:"name,omitempty"`
	Kernel    Kernel     `json:"kernel"`
	Cores     int        `json:"cores,omitempty"`  // a sum of AIC 1, AIV0 2 and AIV1 4; 0: the default
	Blocks    int        `json:"blocks,omitempty"` // 0: the default
	SyncStart bool       `json:"sync_start,omitempty"`
	Arguments []Argument `json:"arguments,omitempty"`
	Scalars   []Scalar   `json:"scalars,omitempty"`
	After     []int      `json:"after,omitempty"` // counted back from the previous node
	Flaw      NodeFlaw   `json:"flaw,omitempty"`
}

// An Argument is a fresh output, or part of a buffer that exists.
type Argument struct {
	Source Source `json:"source"`
	Bytes  int    `json:"bytes,omitempty"`  // of a fresh output
	Index  int    `json:"index,omitempty"`  // of a parameter, or of an output counted back from the latest
	Offset int    `json:"offset,omitempty"` // bytes left out at the start
	Trim   int    `json:"trim,omitempty"`   // bytes left out at the end
	Access Access `json:"access,omitempty"` // limited to a parameter's own
	// With a Stride it is a tile: as many rows of Width bytes as fit.
	Width  int `json:"width,omitempty"`
	Stride int `json:"stride,omitempty"`
}

// A Scalar is a constant, or the index of a boundary scalar.
type Scalar struct {
	Value    uint64 `json:"value"`
	Boundary bool   `json:"boundary,omitempty"`
}

// An Operation is one request to the heap, or a new run.
type Operation struct {
	Kind Kind `json:"kind"`

	// Blocks is the size of a plain block, or the room that a pad leaves at the end.
	Blocks int `json:"blocks,omitempty"`
	// Spare is how many of its first blocks either leaves unwritten.
	Spare int `json:"spare,omitempty"`

	Graph int `json:"graph,omitempty"`
	// Again records the graph anew for this launch.
	Again   bool       `json:"again,omitempty"`
	Views   []View     `json:"views,omitempty"`   // by parameter; zero where missing
	Scalars []uint64   `json:"scalars,omitempty"` // likewise
	Flaw    LaunchFlaw `json:"flaw,omitempty"`
	// Head is how many slices are materialized at once, before the launch is ready.
	Head int `json:"head,omitempty"`
	// Linger leaves the rest until a later operation needs it done.
	Linger bool `json:"linger,omitempty"`
	// Race makes the launch ready on another thread, and runs its nodes on several.
	Race bool `json:"race,omitempty"`
	// Confine tells the runtime that one thread runs all nodes, unless they race.
	Confine bool `json:"confine,omitempty"`
}

// A View places parameter i in the caller's buffer i+Shift.
type View struct {
	Shift  int `json:"shift,omitempty"`
	Offset int `json:"offset,omitempty"`
}

// Validate implements [seamrun.Input].
func (in *Input) Validate() error {
	if in.Window&(in.Window-1) != 0 {
		return fmt.Errorf("window is %d, not a power of two", in.Window)
	}
	return cmp.Or(
		words.InRange("heap_blocks", in.HeapBlocks, 1, maxHeapBlocks),
		words.InRange("window", in.Window, 1, maxList),
		words.InRange("slice", in.Slice, 1, maxNodes),
		words.InRange("crowd", in.Crowd, 0, maxCrowd),
		words.InRange("margin", in.Margin, 0, maxMargin),
		each("graphs", in.Graphs, maxList, Graph.validate),
		each("script", in.Script, maxScript, Operation.validate),
	)
}

func (g Graph) validate() error {
	return cmp.Or(
		each("parameters", g.Parameters, maxList, func(p Parameter) error {
			return cmp.Or(words.InRange("bytes", p.Bytes, 0, maxBytes), accessWords.Check("access", p.Access))
		}),
		words.InRange("scalars", g.Scalars, 0, maxList),
		words.InRange("max_nodes", g.MaxNodes, 0, maxNodes),
		each("nodes", g.Nodes, maxNodes, Node.validate),
	)
}

func (n Node) validate() error {
	return cmp.Or(
		kernelWords.Check("kernel", n.Kernel),
		words.InRange("cores", n.Cores, 0, 7),
		words.InRange("blocks", n.Blocks, 0, maxList),
		each("arguments", n.Arguments, maxList, Argument.validate),
		words.InRange("the number of scalars", len(n.Scalars), 0, maxList),
		each("after", n.After, maxNodes, func(back int) error { return words.InRange("the distance", back, 0, maxNodes) }),
		nodeFlawWords.Check("flaw", n.Flaw),
	)
}

func (a Argument) validate() error {
	return cmp.Or(
		sourceWords.Check("source", a.Source),
		words.InRange("bytes", a.Bytes, 0, maxBytes),
		words.InRange("index", a.Index, 0, maxNodes),
		words.InRange("offset", a.Offset, 0, maxBytes),
		words.InRange("trim", a.Trim, 0, maxBytes),
		words.InRange("width", a.Width, 0, maxBytes),
		words.InRange("stride", a.Stride, 0, maxBytes),
		accessWords.Check("access", a.Access),
	)
}

func (o Operation) validate() error {
	return cmp.Or(
		kindWords.Check("kind", o.Kind),
		words.InRange("blocks", o.Blocks, 0, maxHeapBlocks+1),
		words.InRange("spare", o.Spare, 0, maxHeapBlocks+1),
		words.InRange("graph", o.Graph, 0, maxList),
		each("views", o.Views, maxList, func(v View) error {
			return cmp.Or(words.InRange("shift", v.Shift, 0, maxList), words.InRange("offset", v.Offset, 0, maxViewOffset))
		}),
		words.InRange("the number of scalars", len(o.Scalars), 0, maxList),
		launchFlawWords.Check("flaw", o.Flaw),
		words.InRange("head", o.Head, 0, maxNodes),
	)
}

// each validates a list's length and its elements, and says where the first error is.
func each[T any](name string, list []T, most int, validate func(T) error) error {
	if err := words.InRange("the length of "+name, len(list), 0, most); err != nil {
		return err
	}
	for index, element := range list {
		if err := validate(element); err != nil {
			return fmt.Errorf("%s[%d]: %w", name, index, err)
		}
	}
	return nil
}

// Operations implements [seamrun.Input]. Each node recorded counts as one.
func (in *Input) Operations() int { return in.nodes() + len(in.Script) }

func (in *Input) nodes() int {
	count := in.Crowd
	for _, body := range in.Graphs {
		count += len(body.Nodes)
	}
	return count
}

func (in *Input) String() string {
	return fmt.Sprintf("heap of %s, %s with %s, %s", explain.Count(in.HeapBlocks, "block"),
		explain.Count(len(in.Graphs)+in.Crowd, "graph"), explain.Count(in.nodes(), "node"), explain.Count(len(in.Script), "request"))
}

// Drawing shows each graph's nodes with the edges that the model requires.
func (in *Input) Drawing() picture.Drawing {
	var drawing picture.Drawing
	for index, body := range in.Graphs {
		first, model := len(drawing.Tasks), newModelBody(body)
		for _, node := range body.Nodes {
			if step, _, err := model.submit(node); err == nil {
				drawing.Tasks = append(drawing.Tasks, fmt.Sprintf("node %d (%s)", step.ID, strings.TrimSpace(fmt.Sprintf("graph %d %s", index, node.Name))))
				for _, earlier := range step.Required {
					drawing.Edges = append(drawing.Edges, [2]int{first + earlier, first + step.ID})
				}
			}
		}
	}
	return drawing
}
