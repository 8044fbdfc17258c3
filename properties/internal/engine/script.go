package engine

import (
	"slices"

	"github.com/lockstep/lockstep/model/tasks"
)

// A request is one operation, resolved, with the model's answer to it.
type request struct {
	*Operation
	task     *tasks.Task
	launch   *tasks.Launch
	recorded *recording

	step    *tasks.Step // nil if refused
	refusal error
	held    []*tasks.Step // by the scope that it opens
}

// submitTo gets the model's answer to a task. An accepted one is kept only in its step.
func (r *request) submitTo(submit func(tasks.Task) (*tasks.Step, error), task tasks.Task) {
	r.step, r.refusal = submit(task)
	if r.step != nil {
		r.task = &r.step.Task
	} else {
		r.task = new(task)
	}
}

// A script is a run worked out in full by the model, before the engine starts it.
type script struct {
	requests []request // every scope in it is closed
	accepted []int     // by task id: the index of its request
	faults   map[kernelID]FaultKind
}

// A kernelID names a task, or a node of a launch.
type kernelID struct{ task, node int }

// writeScript plays a run on the model.
func (d *driver) writeScript(run *Run, model *tasks.Run, names *resolver) *script {
	length := run.length()
	s := &script{requests: make([]request, 0, length)}
	var open []int
	closeScope := func() {
		held := model.Close()
		names.expire(held)
		s.requests[open[len(open)-1]].held, open = held, open[:len(open)-1]
		s.requests = append(s.requests, request{Operation: &Operation{Do: Close}})
	}
	for i, operation := range run.unrolled {
		d.pass("modelling tasks", i, length)
		switch next := (request{Operation: operation}); {
		case next.Task != nil:
			next.submitTo(model.Submit, names.task(next.Task))
			s.add(next, names)
		case next.Launch != nil:
			if next.recorded = pickRecording(d.recordings, next.Launch.Graph); next.recorded != nil {
				next.launch = new(names.launch(next.Launch, next.recorded))
				next.step, next.refusal = model.Launch(*next.launch)
				s.add(next, names)
			}
		case next.Do == Open:
			model.Open()
			open = append(open, len(s.requests))
			s.add(next, names)
		case next.Do != Close:
			s.add(next, names)
		case len(open) > 0:
			closeScope()
		}
	}
	for len(open) > 0 {
		closeScope()
	}
	s.placeFaults(run.Faults, model.Steps())
	return s
}

func pickRecording(recordings []*recording, index int) *recording {
	if len(recordings) == 0 || recordings[index%len(recordings)].definition == nil {
		return nil
	}
	return recordings[index%len(recordings)]
}

func (s *script) add(next request, names *resolver) {
	if next.step != nil {
		names.accept(next.step)
		s.accepted = append(s.accepted, len(s.requests))
	}
	s.requests = append(s.requests, next)
}

func (s *script) placeFaults(faults []Fault, steps []*tasks.Step) {
	if len(faults) == 0 {
		return
	}
	var kernels []kernelID
	for _, step := range steps {
		if step.Shape != tasks.Dummy {
			kernels = append(kernels, kernelID{step.ID, -1})
		}
		if step.Graph == nil {
			continue
		}
		for _, node := range step.Graph.Steps() {
			if node.Shape != tasks.Dummy {
				kernels = append(kernels, kernelID{step.ID, node.ID})
			}
		}
	}
	if len(kernels) == 0 {
		return
	}
	s.faults = map[kernelID]FaultKind{}
	for _, fault := range slices.Backward(faults) {
		s.faults[kernels[fault.Kernel%len(kernels)]] = fault.Kind
	}
}

// kernel returns how a task or node should behave, and what the model predicts
// of it. The id must exist, which the judge sees to.
func (s *script) kernel(id kernelID) (*Task, *tasks.Step, *tasks.Call) {
	request := &s.requests[s.accepted[id.task]]
	if id.node < 0 {
		return request.Task, request.step, &request.step.Calls[0]
	}
	return request.recorded.nodes[id.node], request.step.Graph.Steps()[id.node], &request.step.Calls[id.node]
}

// name returns the input's name for a task or node.
func (s *script) name(task, node int) string {
	if source, _, _ := s.kernel(kernelID{task, node}); source != nil {
		return source.Name
	}
	return ""
}

func (s *script) submittedName(task, node int) string {
	if source, _, _ := s.kernel(kernelID{task, node}); source != nil {
		return submittedName(source)
	}
	return ""
}
