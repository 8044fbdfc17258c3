package signals

// A shape is chains of equal length, side by side, with or without a lead
// before them and a tail that joins them.
type shape struct {
	chains int
	joined bool
}

var (
	straight = shape{chains: 1}
	full2    = shape{chains: 2}
	full4    = shape{chains: 4}
	paths2   = shape{chains: 2, joined: true}
	paths4   = shape{chains: 4, joined: true}

	namedShapes = []shape{straight, full2, paths2, full4, paths4}

	// A quarter of a join's branches, rounded up, share its stream. These leave
	// 5, 6 and 11 to wait for: a full barrier, one more, and one more than two.
	wideJoins = []shape{{7, true}, {8, true}, {15, true}}
)

// build returns the shape's nodes, with that many in each chain.
func (s shape) build(length int) []Node {
	var nodes []Node
	if s.joined {
		nodes = append(nodes, Node{})
	}
	var tail Node
	for chain := range s.chains {
		var first Node
		if s.joined {
			first.Reads = []int{len(nodes)}
		}
		nodes = append(nodes, first)
		for range length - 1 {
			nodes = append(nodes, Node{Reads: []int{1}})
		}
		tail.Reads = append(tail.Reads, chain*length+1)
	}
	if s.joined {
		nodes = append(nodes, tail)
	}
	return nodes
}
