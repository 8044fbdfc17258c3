package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/model/heap"
	"github.com/lockstep/lockstep/model/recording"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

// recorded is one graph in the model and in the runtime.
type recorded struct {
	model      *modelBody
	definition *graph.Definition
	nodes      []Node // those that were accepted
	number     int    // in the model's catalogue
}

// A library is the runtime's cache of Definitions beside the model's catalogue.
type library struct {
	env       *seamrun.Env
	cache     graph.Cache
	catalogue recording.Catalogue
	known     []*graph.Definition // by number
}

// record records a graph on both sides and compares them. It returns nil for a graph without nodes.
func (l *library) record(source Graph) *recorded {
	r := &recorded{model: newModelBody(source)}
	signature, body := r.model.signature(), &runtimeBody{model: r.model}
	definition, err := graph.Record(signature, func(recorder *graph.Recorder) error {
		body.Recorder = recorder
		for _, node := range source.Nodes {
			if l.submit(body, node) {
				r.nodes = append(r.nodes, node)
			}
		}
		return nil
	})
	l.env.Progress()
	if empty := len(r.nodes) == 0; empty && errors.Is(err, graph.ErrEmpty) {
		return nil
	} else if empty || err != nil {
		l.env.Failf("model", "recording", "recording %d nodes returned the error %v", len(r.nodes), err)
	}
	// Neither the caller's slice nor a Recorder that it kept may change the Definition.
	clear(signature.Buffers)
	_, err = body.Submit(graph.Task{})
	judgeRefusal(l.env, "a node after the recording", tasks.ErrStale, err)
	r.definition = definition
	l.intern(r, judgeDefinition(l.env, r))
	return r
}

func (l *library) submit(body *runtimeBody, node Node) (accepted bool) {
	step, resolved, want := body.model.submit(node)
	handle, got := body.Submit(body.task(node, resolved))
	if judgeRefusal(l.env, "a node", want, got) {
		l.env.Reach(goalNodeRefused)
		return false
	}
	suite.Equal(l.env, "node index", uint64(step.ID), handle.ID())
	body.handles = append(body.handles, handle)
	return true
}

// intern checks that the cache shares a Definition exactly when the contents are equal.
func (l *library) intern(r *recorded, content *recording.Content) {
	r.number = l.catalogue.Intern(content)
	if r.number == len(l.known) {
		l.known = append(l.known, r.definition)
	} else {
		l.env.Reach(goalCacheHit)
	}
	hash := r.definition.Hash()
	r.definition = l.cache.Intern(r.definition)
	if r.definition != l.known[r.number] {
		if other := slices.Index(l.known, r.definition); other >= 0 {
			l.env.Failf("model", "wrong definition", "the cache gave Definition %d for a recording with the different content %d", other, r.number)
		}
		l.env.Failf("model", "definition not kept", "the cache did not find Definition %d when it was recorded again", r.number)
	}
	suite.Equal(l.env, "the hash of equal contents", r.definition.Hash(), hash)
	suite.Equal(l.env, "the number of Definitions", l.catalogue.Len(), l.cache.Len())
}

// nodeFacts is what a Definition says of one node.
type nodeFacts struct {
	Node, Offset, Shape, Blocks int
	Name                        string
	Kernel                      Kernel
	SyncStart                   bool
}

// judgeDefinition compares a new Definition with the model, and returns its content.
func judgeDefinition(env *seamrun.Env, r *recorded) *recording.Content {
	definition, steps := r.definition, r.model.Steps()
	suite.Equal(env, "node count", len(steps), definition.Len())
	suite.Equal(env, "required heap", r.model.RequiredHeap(), definition.RequiredHeap())
	if size := definition.StorageBytes(); size <= 0 || size%blockBytes != 0 {
		env.Failf("no-overlap", "storage size", "the execution storage has %d bytes, not a positive multiple of %d", size, blockBytes)
	}
	content := &recording.Content{Parameters: r.model.parameters, Scalars: r.model.source.Scalars}
	var roots []int32
	successors := make([][]int32, len(steps))
	for id, step := range steps {
		node := definition.Node(id)
		suite.Equal(env, "a recorded node",
			nodeFacts{id, step.Offset, int(step.Shape), step.Blocks, r.nodes[id].Name, r.nodes[id].Kernel, step.SyncStart},
			nodeFacts{id, node.Offset, int(node.Shape), node.Blocks, node.Name, kernelOf(node.Kernel), node.SyncStart})
		predecessors := judgeEdges(env, steps, id, definition.Predecessors(id))
		if len(predecessors) == 0 {
			roots = append(roots, int32(id))
		}
		for _, earlier := range predecessors {
			successors[earlier] = append(successors[earlier], int32(id))
		}
		content.Add(r.model.Graph, step, node.Name, predecessors)
	}
	suite.EqualSlices(env, "roots", roots, definition.Roots())
	for id := range steps {
		suite.EqualSlices(env, "successors", successors[id], definition.Successors(id))
	}
	return content
}

// judgeEdges demands every edge that the model requires, and a reason for any other.
func judgeEdges(env *seamrun.Env, steps []*tasks.Step, id int, edges []int32) (predecessors []int) {
	for index, edge := range edges {
		predecessors = append(predecessors, int(edge))
		if edge < 0 || int(edge) >= id || index > 0 && edge <= edges[index-1] {
			env.Failf("edges", "malformed edges", "node %d waits for %v, which are not distinct earlier nodes in order", id, edges)
		}
	}
	for _, earlier := range steps[id].Required {
		if !slices.Contains(predecessors, earlier) {
			env.Failf("edges", "missing edge", "node %d must wait for node %d, but was recorded to wait for %v", id, earlier, edges)
		}
	}
	for _, earlier := range predecessors {
		if !steps[id].MayWaitFor(steps[earlier]) {
			env.Failf("edges", "false edge", "node %d waits for node %d, with no conflict and no explicit edge", id, earlier)
		}
	}
	if len(predecessors) > 16 {
		env.Reach(goalWideJoin)
	}
	return predecessors
}

var refusals = [...]struct{ model, runtime error }{
	{tasks.ErrTask, graph.ErrTask},
	{tasks.ErrRange, graph.ErrRange},
	{tasks.ErrStale, graph.ErrStale},
	{tasks.ErrAccess, graph.ErrAccess},
	{tasks.ErrBoundary, graph.ErrBoundary},
	{errTooManyNodes, graph.ErrTooManyNodes},
	{heap.ErrTooLarge, ringheap.ErrTooLarge},
}

// judgeRefusal fails unless both sides accept, or both refuse for a common reason.
func judgeRefusal(env *seamrun.Env, what string, model, runtime error) (refused bool) {
	if model == nil && runtime == nil {
		return false
	}
	for _, refusal := range refusals {
		if errors.Is(model, refusal.model) && errors.Is(runtime, refusal.runtime) {
			return true
		}
	}
	violation := search.Violation{
		Invariant: "model", Cause: "wrong refusal", Message: "the runtime and the model disagree on whether, or why, to refuse " + what,
		Diff: suite.Diff(fmt.Sprint(model), fmt.Sprint(runtime)),
	}
	if runtime == nil {
		violation.Invariant, violation.Cause = "bounds", "not refused"
	}
	env.Fail(violation)
	return true
}
