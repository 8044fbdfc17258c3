package engine

import (
	"cmp"
	"fmt"

	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties/internal/words"
)

// The limits of an input. They keep one schedule within a machine's memory and time.
const (
	maxOperations = 1 << 22
	maxCalls      = 1<<31 - 1 // kernel calls and dummies in one run
	maxBytes      = 1 << 26   // of the heap, of the caller's memory, or of one argument
	maxTouched    = 1 << 31   // bytes that one run's kernels hash
	maxOutputs    = 1 << 28   // bytes of one run's fresh outputs, which the model keeps
	maxNodes      = 4096
	maxList       = 1024 // runs, graphs, buffers, parameters, faults
	maxBlocks     = 1 << 14
	maxSpins      = 100 // many more would let virtual time pass while a thread can still act
	maxThreads    = 64
	maxMicros     = 60_000_000
	maxNumber     = 1 << 30
	lineBytes     = 64
)

// Validate names the first field that is out of range.
func (in *Input) Validate() error {
	err := cmp.Or(
		in.validateConfiguration(),
		words.InRange("the number of operations", in.Operations(), 0, maxOperations),
		each("buffers", in.Buffers, maxList, func(size *int) error { return words.InRange("size", *size, 0, maxBytes) }),
		words.InRange("the size of all buffers", sum(in.Buffers), 0, maxBytes),
		each("graphs", in.Graphs, maxList, (*Graph).validate),
		words.InRange("the number of runs", len(in.Runs), 1, maxList),
		each("runs", in.Runs, maxList, (*Run).validate),
	)
	if err != nil {
		return err // the work of repeats that are out of range could take hours to add up
	}
	return in.validateWork()
}

func (in *Input) validateConfiguration() error {
	err := cmp.Or(
		suite.CheckDevice(in.Clusters, in.Schedulers),
		words.InRange("workers", in.Workers, 0, maxThreads),
		words.InRange("in_flight", in.InFlight, 0, maxBlocks),
		words.InRange("spins", in.Spins, 0, maxSpins),
		words.InRange("slice", in.Slice, 0, maxNodes),
		words.InRange("stall_micros", in.StallMicros, 0, maxMicros),
		words.InRange("heap_lines", in.HeapLines, 0, maxBytes/lineBytes),
		words.InRange("heap_launches", in.HeapLaunches, 0, 64),
		words.InRange("window_bits", in.WindowBits, 0, 16),
		words.InRange("heap_fill", in.HeapFill, 0, 255),
	)
	if err != nil || in.Profiler == nil {
		return err
	}
	return cmp.Or(
		words.InRange("profiler.buffer_records", in.Profiler.BufferRecords, 0, 4096),
		words.InRange("profiler.buffers", in.Profiler.Buffers, 0, 256),
		words.InRange("profiler.host_ring", in.Profiler.HostRing, 0, 256),
	)
}

func (g *Graph) validate() error {
	return cmp.Or(
		each("parameters", g.Parameters, maxList, func(p *Parameter) error {
			return cmp.Or(words.InRange("size", p.Size, 0, maxBytes), words.InRange("access", int(p.Access), 0, int(ReadWrite)))
		}),
		each("nodes", g.Nodes, maxNodes, (*Task).validate),
	)
}

func (r *Run) validate() error {
	return cmp.Or(
		each("operations", r.Operations, maxOperations, (*Operation).validate),
		each("faults", r.Faults, maxList, func(f *Fault) error {
			return cmp.Or(faultKinds.Check("kind", f.Kind), natural("kernel", f.Kernel))
		}),
	)
}

func (o *Operation) validate() error {
	switch {
	case o.Repeats < 0 || o.Repeats > maxOperations:
		return words.InRange("repeats", o.Repeats, 0, maxOperations)
	case o.Task != nil && o.Launch != nil, (o.Task != nil || o.Launch != nil) && o.Do != Nothing:
		return fmt.Errorf("it has more than one of task, launch and do (%s)", verbs.Word(o.Do))
	case o.Task != nil:
		return o.Task.validate()
	case o.Launch != nil:
		return o.Launch.validate()
	}
	return verbs.Check("do", o.Do)
}

func (t *Task) validate() error {
	return cmp.Or(
		shapes.Check("shape", t.Shape),
		mistakes.Check("mistake", t.Mistake),
		words.InRange("extra_blocks", t.ExtraBlocks, 0, maxBlocks),
		words.InRange("pause_micros", t.PauseMicros, 0, maxMicros),
		words.InRange("yields", t.Yields, 0, 100),
		natural("scalar", t.Scalar), natural("busy", t.Busy), natural("skip", t.Skip), natural("limit", t.Limit),
		validateAfter(t.After),
		each("arguments", t.Arguments, maxOperations, func(a *Argument) error {
			return cmp.Or(accesses.Check("access", a.Access), a.validate(), words.InRange("length", a.Length, 0, maxBytes),
				natural("width", a.Width), natural("stride", a.Stride))
		}),
	)
}

func (l *Launch) validate() error {
	return cmp.Or(
		natural("graph", l.Graph), natural("scalar", l.Scalar),
		mistakes.Check("mistake", l.Mistake),
		validateAfter(l.After),
		each("views", l.Views, maxList, (*View).validate),
	)
}

func (v *View) validate() error {
	return cmp.Or(natural("buffer", v.Buffer), natural("output", v.Output), natural("offset", v.Offset))
}

func validateAfter(after []int) error {
	return each("after", after, maxOperations, func(distance *int) error { return natural("distance", *distance) })
}

func (w work) validate() error {
	return cmp.Or(
		words.InRange("the number of kernel calls", w.calls, 0, maxCalls),
		words.InRange("the size of all arguments", w.touched, 0, maxTouched),
		words.InRange("the size of all outputs", w.outputs, 0, maxOutputs),
	)
}

// validateWork refuses an input whose parts are each in range, but not their product.
func (in *Input) validateWork() error {
	graphs := in.graphWork()
	for i := range graphs {
		if err := words.InRange("the size of its outputs", graphs[i].outputs, 0, maxBytes/max(in.HeapLaunches, 1)); err != nil {
			return fmt.Errorf("graphs[%d]: %w", i, err)
		}
	}
	return each("runs", in.Runs, maxList, func(run *Run) error { return run.work(graphs).validate() })
}

func each[T any](field string, list []T, most int, validate func(*T) error) error {
	if len(list) > most {
		return fmt.Errorf("%s has %d entries, more than %d", field, len(list), most)
	}
	for i := range list {
		if err := validate(&list[i]); err != nil {
			return fmt.Errorf("%s[%d]: %w", field, i, err)
		}
	}
	return nil
}

func natural(field string, value int) error { return words.InRange(field, value, 0, maxNumber) }

func sum(numbers []int) int {
	total := 0
	for _, number := range numbers {
		total += number
	}
	return total
}
