package graph

import (
	"errors"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/model/heap"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

// A session stands in for the engine: it takes blocks from the heap, and steps
// launches through their storage, one after another.
type session struct {
	env     *seamrun.Env
	in      *Input
	library library
	graphs  []*recorded
	arena   *arena

	heap       *ringheap.Heap
	executions []graph.Execution // by window slot, as the engine reuses them
	buffers    [][]byte          // the caller's
	padded     [][]byte          // the same, with their margins
	lingering  []*launch         // oldest first

	modelHeap    *heap.Heap
	modelRun     *tasks.Run
	modelBuffers []*tasks.Buffer
}

// Run implements [seamrun.Input].
func (in *Input) Run(env *seamrun.Env) {
	s := newSession(env, in)
	for request, operation := range in.Script {
		switch operation.Kind {
		case Launch:
			s.submit(request, operation)
		case Plain, Pad:
			s.plain(request, operation)
		case Reset:
			s.endRun()
			env.Notef("request %d starts a new run", request)
			s.heap.Reset()
			s.beginRun()
		}
		env.Progress()
	}
	s.endRun()
}

func newSession(env *seamrun.Env, in *Input) *session {
	s := &session{env: env, in: in, library: library{env: env}, arena: newArena(env, in.HeapBlocks, in.Garbage)}
	if in.Misuse {
		tryMisuse(env)
	}
	for constant := range uint64(in.Crowd) {
		// Constants that differ in every byte make short keys collide as chance would have it.
		s.library.record(Graph{Nodes: []Node{{Scalars: []Scalar{{Value: constant * 0x9e3779b97f4a7c15}}}}})
	}
	parameters, largest := 0, 0
	for _, source := range in.Graphs {
		body := s.library.record(source)
		if s.graphs = append(s.graphs, body); body != nil && in.Stretch {
			judgeStretched(env, body)
		}
		parameters = max(parameters, len(source.Parameters))
		for _, parameter := range source.Parameters {
			largest = max(largest, parameter.Bytes)
		}
	}
	for index := range parameters + 1 {
		padded := make([]byte, in.Margin+largest+maxViewOffset+1) // a long view takes one byte more
		tasks.Kernel{}.Fill(padded[in.Margin:], index, 0)
		s.buffers, s.padded = append(s.buffers, padded[in.Margin:]), append(s.padded, padded)
	}
	size := in.HeapBlocks * blockBytes
	var err error
	s.heap, err = ringheap.New(ringheap.Config{Bytes: size, Window: in.Window, Memory: s.arena.bytes(0, size)})
	judgeRefusal(env, "the heap", nil, err)
	s.executions, s.modelHeap = make([]graph.Execution, in.Window), heap.New(size, in.Window)
	s.beginRun()
	return s
}

func (s *session) beginRun() {
	const roomForAnyGang = maxList // gangs are the engine's to refuse
	s.modelRun, s.modelBuffers = tasks.NewRun(s.modelHeap, roomForAnyGang), nil
	for _, buffer := range s.buffers {
		s.modelBuffers = append(s.modelBuffers, s.modelRun.Wrap(buffer))
	}
}

func (s *session) endRun() {
	s.finishAll()
	if blocks, size := s.heap.Live(); blocks != 0 || size != 0 {
		s.env.Failf("quiet", "heap not empty", "every launch is complete, but %d blocks of %d bytes are live", blocks, size)
	}
}

// finishAll completes the launches that linger, after which the caller's buffers must be the model's.
func (s *session) finishAll() {
	for len(s.lingering) > 0 {
		s.finishOldest()
	}
	for index, buffer := range s.buffers {
		suite.EqualSlices(s.env, "the caller's bytes", s.modelBuffers[index].Bytes, buffer)
	}
}

func (s *session) finishOldest() {
	oldest := s.lingering[0]
	s.lingering = s.lingering[1:]
	s.arena.guard(oldest.tenant, oldest.finish)
	if oldest.operation.Linger { // unbinding is optional, so only some launches do it
		oldest.execution.Unbind()
	}
	s.arena.show()
	judgeRefusal(s.env, "a release", nil, s.heap.Release(oldest.block.ID))
}

// allocate asks the heap for a block, and completes launches for as long as it is full.
func (s *session) allocate(size int, tag ringheap.Tag) (ringheap.Block, error) {
	for {
		block, err := s.heap.TryAllocate(size, tag)
		if !errors.Is(err, ringheap.ErrFull) || len(s.lingering) == 0 {
			return block, err
		}
		s.finishOldest()
	}
}

// placement is where a request went.
type placement struct {
	Offset, Size int
	Vouched      bool
}

// admit compares a granted block with the model's. cursor is where the previous block ended.
func (s *session) admit(request, cursor int, want placement, block ringheap.Block) *tenant {
	suite.Equal(s.env, "a block's place", want, placement{block.Offset, block.Size, block.Vouched})
	t := &tenant{request: request, kind: s.in.Script[request].Kind, offset: block.Offset, size: block.Size, wrapped: block.Offset < cursor}
	if t.wrapped {
		s.env.Reach(goalWrap)
	}
	if t.size > 0 && t.offset+t.size == s.in.HeapBlocks*blockBytes && t.kind == Launch {
		s.env.Reach(goalExactFit)
	}
	return t
}

// verb says how a tenant came by its block, for the explanation.
func (t *tenant) verb() string {
	if t.wrapped {
		return "wraps, and takes"
	}
	return "takes"
}

// plain stands in for a task with one fresh output, which it may leave partly unwritten.
func (s *session) plain(request int, operation Operation) {
	size, cursor := operation.Blocks*blockBytes, s.modelHeap.Cursor()
	if operation.Kind == Pad {
		size = max(s.in.HeapBlocks*blockBytes-cursor-size, 0)
	}
	want, refusal := s.modelHeap.Allocate(size, 0)
	s.modelHeap.ReleaseAll()
	block, err := s.allocate(size, ringheap.NoTag)
	if judgeRefusal(s.env, "a plain block", refusal, err) {
		return
	}
	t := s.admit(request, cursor, placement{want.Offset, want.Size, want.Vouched}, block)
	start, end := t.offset+min(operation.Spare*blockBytes, size), t.offset+size
	if s.env.Tracing() {
		s.env.Notef("%v %s bytes %d to %d, and writes %d to %d", t, t.verb(), t.offset, end, start, end)
	}
	if start > t.offset && start < end && s.arena.splitsStorage(start) {
		s.env.Reach(goalSparedHeader)
	}
	for written := s.arena.bytes(start, end-start); len(written) > 0; {
		written = written[copy(written, plainBytes):]
	}
	s.arena.wrote(t, start, end)
	s.arena.show()
	judgeRefusal(s.env, "a release", nil, s.heap.Release(block.ID))
}
