// Package picture holds what suites show of a run, and the report draws: task graphs, heaps and core masks.
package picture

// A Drawing is an input's task graph, for the report.
type Drawing struct {
	Tasks []string `json:"tasks"`
	Edges [][2]int `json:"edges"` // indices into Tasks
}

// A View is a picture of the subject's state. A nil part has not changed.
type View struct {
	Heap  *HeapView  `json:"heap,omitempty"`
	Cores *CoresView `json:"cores,omitempty"`
}

// IsAttachment lets a View ride along in a trace.
func (*View) IsAttachment() {}

// A HeapView lists a heap's live blocks. Blocks may overlap: that is what it is for.
type HeapView struct {
	Bytes  int         `json:"bytes"`
	Blocks []HeapBlock `json:"blocks"`
}

// A HeapBlock is a range of bytes and its owner.
type HeapBlock struct {
	Owner  string `json:"owner"`
	Offset int    `json:"offset"`
	Bytes  int    `json:"bytes"`
}

// A CoresView is a set of core masks. Cluster i has bits 3i to 3i+2.
type CoresView struct {
	Clusters int        `json:"clusters"`
	Masks    []CoreMask `json:"masks"`
}

// A CoreMask names the set bits of one mask, such as "idle (model)".
type CoreMask struct {
	Name string `json:"name"`
	Bits []int  `json:"bits"`
}
