package tasks

import "slices"

// Kernel is the one computation that modelled tasks do: it hashes its scalars and
// what it reads into what it writes, so that a wrong order changes bytes. A
// runtime under test does the same through Call.DigestOf and Task.Write.
type Kernel struct {
	Skip  int // bytes left unwritten at the start of each written argument
	Limit int // the most bytes written after those; 0 for no limit
}

// Written returns the part of an argument of that length which the kernel writes.
func (k Kernel) Written(length int) (start, end int) {
	start = min(k.Skip, length)
	if k.Limit > 0 {
		return start, min(start+k.Limit, length)
	}
	return start, length
}

// Fill writes the digest, spread differently for each argument, into the bytes of one.
func (k Kernel) Fill(bytes []byte, argument int, digest uint64) {
	state := mix(digest, uint64(argument))
	start, end := k.Written(len(bytes))
	for i := start; i < end; i++ {
		state = mix(state, 1)
		bytes[i] = byte(state >> 24)
	}
}

// Call is one kernel's run, as the model saw it.
type Call struct {
	Arguments []Argument
	Scalars   []uint64
	Digest    uint64 // of what it read; 0 for a dummy

	defined [][]bool // by argument; nil, as a whole or for one, when all bytes were
}

// DigestOf hashes the scalars and the arguments that the call reads. It skips
// bytes that were undefined at this point, so old heap contents change no
// result, and those between the rows of a tile.
func (c *Call) DigestOf(arguments [][]byte, scalars []uint64) uint64 {
	var digest uint64
	for _, scalar := range scalars {
		digest = mix(digest, scalar)
	}
	for i, bytes := range arguments {
		if !c.Arguments[i].Access.Reads() {
			continue
		}
		var defined []bool
		if c.defined != nil {
			defined = c.defined[i]
		}
		for at := range bytes {
			if defined == nil || defined[at] {
				digest = mix(digest, uint64(bytes[at]))
			}
		}
	}
	return digest
}

func mix(state, value uint64) uint64 {
	state = (state ^ value + 0x9e3779b97f4a7c15) * 0xd6e8feb86659fd93
	return state ^ state>>32
}

// execute runs a task on arguments that have contents. It reads all before it writes any.
func execute(task Task, arguments []Argument, scalars []uint64) Call {
	call := Call{Arguments: arguments, Scalars: scalars}
	if task.Shape == Dummy {
		return call
	}
	contents := make([][]byte, len(arguments))
	for i, argument := range arguments {
		contents[i] = argument.Buffer.Bytes[argument.Offset:argument.end()]
		defined := make([]bool, argument.Length)
		for _, row := range task.GridOf(i).Rows(argument.View) {
			copy(defined[row.Offset-argument.Offset:], row.Buffer.Defined[row.Offset:row.end()])
		}
		if argument.Access.Reads() && slices.Contains(defined, false) {
			if call.defined == nil {
				call.defined = make([][]bool, len(arguments))
			}
			call.defined[i] = defined
		}
	}
	call.Digest = call.DigestOf(contents, scalars)
	task.Arguments = arguments
	task.Write(contents, call.Digest)
	for _, row := range task.footprint() {
		if row.Access.Writes() {
			start, end := task.Kernel.Written(row.Length)
			for at := start; at < end; at++ {
				row.Buffer.Defined[row.Offset+at] = true
			}
		}
	}
	return call
}

// values resolves scalars against those of a launch.
func values(scalars []Scalar, parameters []uint64) []uint64 {
	resolved := make([]uint64, len(scalars))
	for i, scalar := range scalars {
		resolved[i] = scalar.Value
		if scalar.Parameter {
			resolved[i] = parameters[scalar.Value]
		}
	}
	return resolved
}
