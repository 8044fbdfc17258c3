package graphfile

import (
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/formats/dag"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// dotParser reads the DOT language straight into tasks and edges.
type dotParser struct {
	dotLexer
	draft
	limits dag.Limits
	index  map[string]int32
	labels map[int32]string
	// mentions logs every use of a node, so a subgraph's members are spans of it.
	mentions []int32
	// expanded counts the mentions that were visited to join subgraphs by edges.
	expanded int
	depth    int
}

// span is a range of dotParser.mentions.
type span struct{ start, end int }

// subgraph remembers its members and its named children, since naming one again reopens it.
type subgraph struct {
	members  []span
	children map[string]*subgraph
}

func readDOT(file *textfile.File, limits dag.Limits) (draft, error) {
	parser := dotParser{
		dotLexer: dotLexer{file: file},
		limits:   limits,
		index:    map[string]int32{},
		labels:   map[int32]string{},
	}
	parser.next()
	parser.take("strict")
	switch parser.token.kind {
	case "digraph":
		parser.next()
	case "graph":
		return draft{}, file.Errorf(parser.token.offset,
			`an undirected graph gives no order: write "digraph" and "->"`)
	case "{":
		return draft{}, file.Errorf(0, `JSON allows no comment before "{", and DOT needs "digraph" there`)
	default:
		rest := file.Text[parser.token.offset:]
		line, _, _ := strings.Cut(string(rest[:min(len(rest), 30)]), "\n")
		return draft{}, file.Errorf(parser.token.offset, "unknown format: found %q, expected %s", line, knownFormats)
	}
	parser.take(tokenName)
	parser.readBody(&subgraph{})
	parser.take(";")
	if parser.token.kind != tokenEnd {
		parser.expected("the end of the file after one graph")
	}
	for task, label := range parser.labels {
		parser.tasks[task] = label + " (" + parser.tasks[task] + ")"
	}
	return parser.draft, parser.err
}

func (p *dotParser) take(kind string) bool {
	if p.token.kind != kind {
		return false
	}
	p.next()
	return true
}

func (p *dotParser) expected(what string) {
	switch p.token.kind {
	case tokenEnd:
		p.failf(len(p.file.Text), "truncated: the file ends where %s should be", what)
	case tokenName:
		p.failf(p.token.offset, "expected %s, found %s", what, textfile.Quote(string(p.token.text)))
	default:
		p.failf(p.token.offset, "expected %s, found %q", what, p.token.kind)
	}
}

func (p *dotParser) require(kind string) token {
	if p.token.kind != kind {
		if kind != tokenName {
			kind = strconv.Quote(kind)
		}
		p.expected(kind)
	}
	return p.next()
}

func (p *dotParser) readBody(scope *subgraph) {
	p.depth++
	if p.depth > textfile.MaxDepth {
		p.failf(p.token.offset, "nesting is deeper than the limit of %d levels", textfile.MaxDepth)
	}
	p.require("{")
	start := len(p.mentions)
	for p.token.kind != "}" && p.token.kind != tokenEnd {
		p.readStatement(scope)
	}
	p.require("}")
	if len(p.mentions) > start {
		scope.members = append(scope.members, span{start, len(p.mentions)})
	}
	p.depth--
}

func (p *dotParser) readStatement(scope *subgraph) {
	switch p.token.kind {
	case ";":
		p.next()
	case "graph", "node", "edge":
		keyword := p.next()
		if p.token.kind != "[" && p.token.kind != tokenEnd {
			p.failf(keyword.offset, "%q is a keyword: as a name it needs double quotes", keyword.kind)
		}
		p.readAttributes()
	case tokenName:
		first := p.next()
		if p.take("=") {
			p.require(tokenName)
			return
		}
		nodes := p.readNodes(first)
		if p.token.kind == "[" {
			p.label(nodes, p.readAttributes())
		} else {
			p.readChain(scope, []span{nodes})
		}
	default:
		p.readChain(scope, p.readSubgraph(scope))
	}
}

// readChain reads the "-> b -> c [attributes]" that may follow the end from.
func (p *dotParser) readChain(scope *subgraph, from []span) {
	for p.token.kind == "->" {
		arrow := p.next()
		var to []span
		if p.token.kind == tokenName {
			to = []span{p.readNodes(p.next())}
		} else {
			to = p.readSubgraph(scope)
		}
		p.join(from, to, arrow.offset)
		from = to
	}
	if p.token.kind == "--" {
		p.failf(p.token.offset, `the undirected edge "--" gives no order: write "->"`)
	}
	p.readAttributes()
}

// readNodes reads "a:port, b", of which first is read already.
func (p *dotParser) readNodes(first token) span {
	start := len(p.mentions)
	for name := first; ; name = p.require(tokenName) {
		p.mention(name)
		for p.take(":") {
			p.require(tokenName)
		}
		if !p.take(",") {
			return span{start, len(p.mentions)}
		}
	}
}

func (p *dotParser) mention(name token) {
	task, known := p.index[string(name.text)]
	if !known {
		if err := p.limits.CheckNodes(len(p.tasks) + 1); err != nil {
			p.failf(name.offset, "%v", err)
		}
		task = int32(len(p.tasks))
		p.tasks = append(p.tasks, string(name.text))
		p.index[p.tasks[task]] = task
	}
	p.mentions = append(p.mentions, task)
}

func (p *dotParser) readSubgraph(parent *subgraph) []span {
	if p.token.kind != "subgraph" && p.token.kind != "{" {
		p.expected("a node or a subgraph")
		return nil
	}
	scope := &subgraph{}
	if p.take("subgraph") && p.token.kind == tokenName {
		name := string(p.next().text)
		if parent.children == nil {
			parent.children = map[string]*subgraph{}
		}
		if earlier, reopened := parent.children[name]; reopened {
			scope = earlier
		}
		parent.children[name] = scope
	}
	p.readBody(scope)
	return scope.members
}

// readAttributes reads any "[key=value, ...]" lists, and returns the label among them.
func (p *dotParser) readAttributes() (label []byte) {
	for p.take("[") {
		for p.token.kind == tokenName {
			key := p.next()
			if p.take("=") {
				value := p.require(tokenName)
				if string(key.text) == "label" {
					label = value.text
				}
			}
			_ = p.take(",") || p.take(";")
		}
		p.require("]")
	}
	return label
}

// label keeps a short, plain label: Taskflow's node names are only addresses.
func (p *dotParser) label(nodes span, text []byte) {
	const longest = 80
	label := string(text)
	if label == "" || len(label) > longest || strings.ContainsAny(label, "<\\\r\n") {
		return
	}
	for _, task := range p.mentions[nodes.start:nodes.end] {
		if label != p.tasks[task] {
			p.labels[task] = label
		}
	}
}

// join adds an edge from every member of one end to every member of the other.
func (p *dotParser) join(from, to []span, offset int) {
	sources, targets := p.members(from), p.members(to)
	added := min(int64(len(sources))*int64(len(targets)), int64(p.limits.Edges)+1)
	// Listing a subgraph's members takes time even if it adds few edges, so that work counts too.
	if err := p.limits.CheckEdges(max(len(p.edges)+int(added), p.expanded/2)); err != nil {
		p.failf(offset, "%v", err)
		return
	}
	for _, source := range sources {
		for _, target := range targets {
			p.edges = append(p.edges, dag.Edge{From: source, To: target, Offset: offset})
		}
	}
}

func (p *dotParser) members(spans []span) []int32 {
	if len(spans) == 1 && spans[0].end-spans[0].start == 1 {
		return p.mentions[spans[0].start:spans[0].end]
	}
	var members []int32
	seen := map[int32]bool{}
	for _, each := range spans {
		p.expanded += each.end - each.start
		for _, task := range p.mentions[each.start:each.end] {
			if !seen[task] {
				seen[task] = true
				members = append(members, task)
			}
		}
	}
	return members
}
