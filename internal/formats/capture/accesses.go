package capture

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/formats/jsonscan"
)

// An Access is a task's argument whose tensor, direction and view are all recorded.
type Access struct {
	Task   int32
	Write  bool
	Tensor uint64
	// Unit is "" if the view counts bytes. Otherwise it counts elements of this type, whose size is not known.
	Unit string
	// The view holds First plus the sum of any multiples, up to Most, of the strides. Last is the highest of these.
	First, Last uint64
	Steps       []Step
}

// A Step is one dimension of a view.
type Step struct{ Stride, Most uint64 }

// A Creation is a creator edge: the task Creator allocated the Tensor that the task User has as an argument.
type Creation struct{ Creator, User, Tensor uint64 }

// Limits on a view, which keep sums of its offsets from overflowing.
const (
	maxViewEnd    = 1 << 60
	maxDimensions = 16
)

var elementBytes = map[string]uint64{
	"BOOL": 1, "INT8": 1, "UINT8": 1,
	"INT16": 2, "UINT16": 2, "FLOAT16": 2, "BFLOAT16": 2,
	"INT32": 4, "UINT32": 4, "FLOAT32": 4,
	"INT64": 8, "UINT64": 8, "FLOAT64": 8,
}

// writes tells for each type of argument whether it changes its tensor.
var writes = map[string]bool{"INPUT": false, "OUTPUT": true, "INOUT": true, "OUTPUT_EXISTING": true}

// argument is an entry of a task's args. Its offset and strides count elements.
type argument struct {
	direction, dtype     string
	tensor, offset       uint64
	shape, strides       []uint64
	hasTensor, hasOffset bool
}

// readArguments adds the accesses of the task that is listed next.
func (p *depsParser) readArguments() {
	deps := p.deps
	if p.Peek() != '[' {
		p.Skip()
		return
	}
	for range p.Array() {
		if p.Peek() != '{' {
			p.Skip()
			continue
		}
		var read argument
		understood := tryRead(p.Scanner, read.read)
		// A fresh output has no tensor yet, and edges from its creator order its users.
		if understood && (!read.hasTensor || read.direction == "NO_DEP" || slices.Contains(read.shape, 0)) {
			continue
		}
		if access, complete := read.access(); understood && complete {
			access.Task = int32(len(deps.Tasks))
			deps.Accesses = append(deps.Accesses, access)
		} else {
			deps.UnclearAccesses++
		}
	}
}

func (a *argument) read(scanner *jsonscan.Scanner) {
	numbers := func() (list []uint64) {
		for range scanner.Array() {
			list = append(list, scanner.Uint64("a number"))
		}
		return list
	}
	for key := range scanner.Object("type", "dtype", "tensor_id", "start_offset", "shape", "strides") {
		if scanner.Null() {
			continue
		}
		switch key {
		case "type":
			a.direction = strings.ToUpper(optionalText(scanner))
		case "dtype":
			a.dtype = strings.ToUpper(optionalText(scanner))
		case "tensor_id":
			a.hasTensor = true
			a.tensor = scanner.Uint64("a tensor id")
		case "start_offset":
			a.hasOffset = true
			a.offset = scanner.Uint64("an offset")
		case "shape":
			a.shape = numbers()
		default:
			a.strides = numbers()
		}
	}
}

// access reports false unless the argument says exactly what it touches, and how.
func (a *argument) access() (access Access, complete bool) {
	write, known := writes[a.direction]
	dimensions := len(a.shape)
	if !known || !a.hasOffset || dimensions != len(a.strides) || dimensions == 0 || dimensions > maxDimensions {
		return access, false
	}
	access = Access{Write: write, Tensor: a.tensor}
	size, sized := elementBytes[a.dtype]
	if !sized {
		size = 1
		access.Unit = "elements of " + a.dtype
	}
	complete = true
	product := func(x, y uint64) uint64 {
		high, low := bits.Mul64(x, y)
		complete = complete && high == 0 && low < maxViewEnd
		return low
	}
	access.First = product(a.offset, size)
	access.Last = access.First
	steps := []Step{{Stride: 1, Most: size - 1}}
	for dimension, count := range a.shape {
		steps = append(steps, Step{Stride: product(a.strides[dimension], size), Most: count - 1})
	}
	for _, step := range steps {
		if step.Stride > 0 && step.Most > 0 {
			access.Steps = append(access.Steps, step)
			access.Last += product(step.Stride, step.Most)
			complete = complete && access.Last < maxViewEnd
		}
	}
	return access, complete
}
