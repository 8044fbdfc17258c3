package capture

import "math"

// A definition is an entry of graph_definitions, where simpler describes a graph once for all its launches.
// Its ids are the numbers of its nodes.
type definition struct {
	nodes []Task
	edges []idEdge
}

// A shell is an entry of graph_shells: a task that launched a definition.
type shell struct {
	task, definition uint64
	offset           int
}

// A membership says that Tasks[node] belongs to the launch with that id, which may come later in the file.
type membership struct {
	node  int32
	outer uint64
}

func (p *depsParser) readDefinitions() {
	for position := range p.Array() {
		start, number := p.Offset(), uint64(position)
		var read definition
		for key := range p.Object("definition", "tasks", "edges") {
			switch key {
			case "definition":
				number = p.Uint64("the number of a definition")
			case "tasks":
				read.nodes = p.readDefinedNodes()
			default:
				read.edges = p.appendEdges(nil)
			}
		}
		for _, edge := range read.edges {
			if max(edge.pred, edge.succ) >= uint64(len(read.nodes)) {
				p.Failf(edge.offset, "this edge leaves its graph, which has %d tasks", len(read.nodes))
			}
		}
		if _, repeated := p.definitions[number]; repeated {
			p.Failf(start, "definition %d is listed twice", number)
		}
		p.definitions[number] = read
	}
}

func (p *depsParser) readDefinedNodes() (nodes []Task) {
	for position := range p.Array() {
		node := newTask(0, p.Offset())
		for key := range p.Object("index", "kernel_ids", "block_num", "predicated") {
			if key != "index" {
				p.readTaskField(key, &node)
			} else if p.Int("a task's index", 0, math.MaxInt32) != position {
				p.Failf(node.Offset, "this is task %d of its graph, but has another index", position)
			}
		}
		p.Check(node.Offset, p.limits.CheckNodes(position+1))
		nodes = append(nodes, node)
	}
	return nodes
}

func (p *depsParser) readShells() {
	for range p.Array() {
		read := shell{offset: p.Offset()}
		fields := 0
		for key := range p.Object("task_id", "definition") {
			fields++
			if key == "task_id" {
				read.task = p.Uint64("a task id")
			} else {
				read.definition = p.Uint64("the number of a definition")
			}
		}
		if fields != 2 {
			p.Failf(read.offset, `a graph shell needs both "task_id" and "definition"`)
		}
		p.shells = append(p.shells, read)
	}
}

// expandShells lists the nodes and edges of each launch of a definition, as the profiler's files do.
func (p *depsParser) expandShells() {
	tasks, edges := len(p.deps.Tasks), len(p.edges)
	for _, launch := range p.shells {
		body, defined := p.definitions[launch.definition]
		if !defined {
			p.Failf(launch.offset, `definition %d is not in "graph_definitions"`, launch.definition)
		}
		tasks += len(body.nodes)
		edges += len(body.edges)
		p.Check(launch.offset, p.limits.CheckNodes(tasks))
		p.Check(launch.offset, p.limits.CheckEdges(edges))
	}
	if p.Finish() != nil {
		return
	}
	for _, launch := range p.shells {
		body := p.definitions[launch.definition]
		for number, node := range body.nodes {
			node.Node = uint32(number)
			node.ID = wideNodeID(launch.task, node.Node)
			node.Offset = launch.offset
			if index := p.list(node); index != NoTask {
				p.memberships = append(p.memberships, membership{index, launch.task})
			}
		}
		for _, edge := range body.edges {
			edge.pred = wideNodeID(launch.task, uint32(edge.pred))
			edge.succ = wideNodeID(launch.task, uint32(edge.succ))
			p.edges = append(p.edges, edge)
		}
	}
}

// tieNodes gives each listed node its outer task.
func (p *depsParser) tieNodes() {
	tasks := p.deps.Tasks
	for _, member := range p.memberships {
		outer, listed := p.deps.Index[member.outer]
		if !listed || tasks[outer].HasKernel() {
			p.Failf(tasks[member.node].Offset, "the outer task, %d, must be listed and have no kernel", member.outer)
			return
		}
		tasks[member.node].Outer = outer
		tasks[outer].HasListedNodes = true
	}
	for _, member := range p.memberships {
		if node := &tasks[member.node]; node.HasListedNodes {
			p.Failf(node.Offset, "task %d is both a node and an outer task, but graphs do not nest", node.ID)
		}
	}
}
