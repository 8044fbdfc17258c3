package dag

import "fmt"

// Limits on a graph that is read to be run, which keep its check within 4 GiB. Edges count with their repeats.
const (
	MaxNodes = 1_000_000
	MaxEdges = 5_000_000
)

// Limits on the graph of a capture. An audit runs nothing, so it needs far less memory for each task.
const (
	MaxCaptureNodes = 10_000_000
	MaxCaptureEdges = 50_000_000
)

// Limits bounds the size of a graph. Readers check it as they go, so that a refusal is quick.
type Limits struct{ Nodes, Edges int }

// CheckNodes returns an error if count nodes are too many.
func (l Limits) CheckNodes(count int) error {
	if count > l.Nodes {
		return fmt.Errorf("more tasks than the limit of %d", l.Nodes)
	}
	return nil
}

// CheckEdges returns an error if count edges are too many.
func (l Limits) CheckEdges(count int) error {
	if count > l.Edges {
		return fmt.Errorf("more edges than the limit of %d", l.Edges)
	}
	return nil
}
