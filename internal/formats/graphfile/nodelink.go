package graphfile

import (
	"strconv"

	"github.com/lockstep/lockstep/internal/formats/dag"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

var nodeKeys = withStrayKeys("id")

// nodeLinkParser reads what NetworkX's node_link_data writes, and the short
// form that people type, with bare ids for nodes and pairs for edges.
type nodeLinkParser struct{ *namedGraph }

func readNodeLink(file *textfile.File, limits dag.Limits) (draft, error) {
	parser := nodeLinkParser{newNamedGraph(file, limits)}
	hasEdges := false
	for key := range parser.Object("directed", "nodes", "edges", "links") {
		switch key {
		case "directed":
			parser.requireDirected()
		case "nodes":
			for range parser.Array() {
				parser.readNode()
			}
		default:
			hasEdges = true
			for range parser.Array() {
				parser.readEdge()
			}
		}
	}
	if !hasEdges {
		parser.Failf(0, `unknown format: node-link JSON has "edges" or "links" beside "nodes", even if it is empty`)
	}
	return parser.finish(`an id in "nodes" (a position in that list, as NetworkX 1 wrote, is not read)`)
}

func (p nodeLinkParser) readNode() {
	if p.Peek() == '{' {
		p.readTaskObject(nodeKeys, p.readID)
		return
	}
	start := p.Offset()
	p.addTask(p.readID(), start)
}

func (p nodeLinkParser) readEdge() {
	if p.Peek() != '[' {
		p.readSourceAndTarget(p.readID)
		return
	}
	start := p.Offset()
	var ends [2]name
	count := 0
	for index := range p.Array() {
		if index < len(ends) {
			ends[index] = p.readID()
		} else {
			p.Skip()
		}
		count++
	}
	if count != len(ends) {
		p.Failf(start, "this edge has %d entries, not the 2 of [source, target]", count)
	}
	p.addEdge(namedEdge{ends[0], ends[1], start})
}

// readID reads an id in one spelling, whatever spaces and escapes the file uses. An array is a Python tuple.
func (p nodeLinkParser) readID() name {
	switch p.Peek() {
	case '"':
		return name{text: p.Text("a node id")}
	case '[':
		return name{text: p.readTuple(), bare: true}
	case 't', 'f':
		return name{text: p.Raw(), bare: true}
	}
	return name{text: p.Text("a node id"), bare: true}
}

func (p nodeLinkParser) readTuple() []byte {
	text := []byte("[")
	for index := range p.Array() {
		if index > 0 {
			text = append(text, ',')
		}
		if p.Null() { // None is no node, but may be part of one.
			text = append(text, "null"...)
		} else if part := p.readID(); part.bare {
			text = append(text, part.text...)
		} else {
			text = strconv.AppendQuote(text, string(part.text))
		}
	}
	return append(text, ']')
}
