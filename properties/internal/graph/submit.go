package graph

import (
	"slices"

	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

// submit launches a graph on both sides.
func (s *session) submit(request int, operation Operation) {
	if len(s.graphs) == 0 {
		return
	}
	index := operation.Graph % len(s.graphs)
	if operation.Again {
		s.graphs[index] = s.library.record(s.in.Graphs[index])
	}
	body := s.graphs[index]
	if body == nil {
		return
	}
	want := s.modelLaunch(body, operation)
	launched := s.runtimeLaunch(body, want)
	cursor := s.modelHeap.Cursor()
	step, refusal := s.modelRun.Launch(want)
	var block ringheap.Block
	err := launched.Check()
	if err == nil {
		block, err = s.allocate(body.definition.RequiredHeap()+body.definition.StorageBytes(), body.definition.Tag())
	}
	if judgeRefusal(s.env, "a launch", refusal, err) {
		s.env.Notef("request %d (launch) is refused: %v", request, err)
		s.env.Reach(goalLaunchRefused)
		return
	}
	l := &launch{
		session: s, operation: operation, body: body, step: step, block: block, request: launched,
		execution: &s.executions[s.heap.Slot(block.ID)],
		tenant:    s.admit(request, cursor, placement{step.Offset, step.Size, step.Affine}, block),
	}
	l.tenant.storage = step.Offset + step.OutputBytes
	s.arena.guard(l.tenant, l.begin)
	s.arena.show()
	if s.lingering = append(s.lingering, l); len(s.lingering) > 1 {
		s.env.Reach(goalTwoLive)
	}
	if !operation.Linger {
		s.finishAll()
	}
}

func (s *session) modelLaunch(body *recorded, operation Operation) tasks.Launch {
	launch := tasks.Launch{
		Graph: body.model.Graph, Scalars: make([]uint64, body.model.source.Scalars),
		StorageBytes: body.definition.StorageBytes(), Tag: uint64(body.number) + 1,
	}
	copy(launch.Scalars, operation.Scalars)
	for index, parameter := range body.model.parameters {
		var view View
		if index < len(operation.Views) {
			view = operation.Views[index]
		}
		buffer := s.modelBuffers[(index+view.Shift)%len(s.modelBuffers)]
		launch.Views = append(launch.Views, tasks.View{Buffer: buffer, Offset: view.Offset, Length: parameter.Size})
	}
	s.spoil(&launch, operation.Flaw)
	return launch
}

// spoil gives a launch its flaw, if the launch has anything that the flaw could be in.
func (s *session) spoil(launch *tasks.Launch, flaw LaunchFlaw) {
	last := len(launch.Views) - 1
	switch {
	case flaw == ExtraScalar:
		launch.Scalars = append(launch.Scalars, 0)
	case flaw == MissingScalar:
		launch.Scalars = launch.Scalars[:max(len(launch.Scalars)-1, 0)]
	case flaw == ExtraBuffer:
		launch.Views = append(launch.Views, tasks.View{Buffer: s.modelBuffers[0]})
	case last < 0:
	case flaw == MissingBuffer:
		launch.Views = launch.Views[:last]
	case flaw == LongView:
		launch.Views[last].Length++
	case flaw == ShortView:
		launch.Views[last].Length--
	case flaw == ViewPastEnd:
		view := &launch.Views[last]
		view.Offset = view.Buffer.Size - view.Length + 1
	}
}

// runtimeLaunch says to the runtime what want says to the model.
func (s *session) runtimeLaunch(body *recorded, want tasks.Launch) graph.Launch {
	launch := graph.Launch{Definition: body.definition, Scalars: slices.Clone(want.Scalars)}
	for _, view := range want.Views {
		padded := s.padded[slices.Index(s.modelBuffers, view.Buffer)]
		launch.Buffers = append(launch.Buffers, graph.Wrap(padded).Range(s.in.Margin+view.Offset, view.Length))
	}
	return launch
}

// bytesOf returns the runtime's twin of one of the caller's buffers.
func (s *session) bytesOf(buffer *tasks.Buffer) []byte {
	return s.buffers[slices.Index(s.modelBuffers, buffer)]
}
