package tasks

import (
	"errors"
	"math"
	"slices"

	"github.com/lockstep/lockstep/model/heap"
)

// MaxBlocks is the most blocks that a task may have.
const MaxBlocks = 1 << 24

// sequence is what a run and a graph share: steps in order, and the edges between them.
type sequence struct {
	steps []*Step
}

// refusal returns what is wrong with a task wherever it is submitted.
func (s *sequence) refusal(task Task) error {
	var err error
	if task.Shape > AIC|AIV0|AIV1 || task.Blocks < 1 || task.Blocks > MaxBlocks {
		err = ErrTask
	}
	for _, earlier := range task.After {
		if earlier.owner != s {
			err = errors.Join(err, ErrStale)
		}
	}
	for _, argument := range task.Arguments {
		if argument.Access == Fresh {
			if argument.Length < 0 {
				err = errors.Join(err, ErrTask)
			}
			continue
		}
		if argument.Buffer.owner != s || argument.Buffer.closed {
			err = errors.Join(err, ErrStale)
		}
		if !argument.inBounds() {
			err = errors.Join(err, ErrRange)
		}
	}
	return err
}

// packedSize returns the size of a task's fresh outputs, each rounded up. It saturates.
func packedSize(task Task) int {
	total := 0
	for _, argument := range task.Arguments {
		if argument.Access == Fresh {
			if argument.Length > math.MaxInt-heap.Alignment-total {
				return math.MaxInt
			}
			total += roundUp(argument.Length)
		}
	}
	return total
}

func roundUp(size int) int {
	return (size + heap.Alignment - 1) / heap.Alignment * heap.Alignment
}

// accept appends a task, carving its fresh outputs and finding its edges.
func (s *sequence) accept(task Task) *Step {
	task.Arguments = slices.Clone(task.Arguments)
	step := &Step{Task: task, ID: len(s.steps), owner: s}
	for i, argument := range step.Arguments {
		if argument.Access == Fresh {
			output := &Buffer{Size: argument.Length, Creator: step, Offset: step.OutputBytes, owner: s}
			step.Arguments[i].View = output.Whole()
			step.Outputs = append(step.Outputs, output)
			step.OutputBytes += roundUp(output.Size)
		} else if creator := argument.Buffer.Creator; creator != nil && argument.Length > 0 {
			step.Uses = append(step.Uses, creator.ID)
		}
	}
	step.Uses = distinct(step.Uses)
	step.Required = required(step)
	remember(step)
	s.steps = append(s.steps, step)
	return step
}

// required lists the steps that one must wait for: every access follows the last
// write of each byte, and a write also follows the reads since.
func required(step *Step) []int {
	// Gathered on the stack and then copied, so that a step keeps no spare capacity.
	ids := make([]int, 0, 32)
	for _, earlier := range step.After {
		ids = append(ids, earlier.ID)
	}
	for _, argument := range step.footprint() {
		for _, bytes := range argument.history() {
			if bytes.writer != nil {
				ids = append(ids, bytes.writer.ID)
			}
			if argument.Access.Writes() {
				for _, reader := range bytes.readers {
					ids = append(ids, reader.ID)
				}
			}
		}
	}
	return append([]int(nil), distinct(ids)...)
}

// remember enters a step in the history of the bytes it touches.
func remember(step *Step) {
	for _, argument := range step.footprint() {
		history := argument.history()
		for i := range history {
			if argument.Access.Writes() {
				history[i].writer, history[i].readers = step, nil
			} else {
				history[i].readers = append(history[i].readers, step)
			}
		}
	}
}

func distinct(ids []int) []int {
	slices.Sort(ids)
	return slices.Compact(ids)
}
