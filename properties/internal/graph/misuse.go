package graph

import (
	"math"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties/internal/misuse"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

// tryMisuse makes the mistakes that a case cannot hold, or only at great length.
func tryMisuse(env *seamrun.Env) {
	const mostParameters, mostNodes = 1024, 1 << 24
	one := func(size int, access graph.Access) graph.Signature {
		return graph.Signature{Buffers: []graph.Parameter{{Size: size, Access: access}}}
	}
	misuse.Require(env, func(signature graph.Signature) (*graph.Definition, error) {
		return graph.Record(signature, func(*graph.Recorder) error { return nil })
	}, graph.ErrTask,
		graph.Signature{Scalars: -1}, graph.Signature{Scalars: mostParameters + 1},
		graph.Signature{MaxNodes: -1}, graph.Signature{MaxNodes: mostNodes + 1},
		one(-1, graph.Read), one(ringheap.MaxBytes+1, graph.Read), one(1, 0), one(1, graph.ReadWrite+1))

	accepted, err := 0, error(nil)
	_, _ = graph.Record(graph.Signature{}, func(recorder *graph.Recorder) error {
		for ; accepted <= maxNodes; accepted++ {
			if _, err = recorder.Submit(graph.Task{}); err != nil {
				break
			}
		}
		return err
	})
	suite.Equal(env, "the default limit on nodes", maxNodes, accepted)
	judgeRefusal(env, "a node past the default limit", errTooManyNodes, err)

	// A range is of bytes 4 to 12 of a parameter of 16, so some that leave the view stay in the buffer.
	type argument struct {
		Offset, Length int
		Access         graph.Access
	}
	record := func(a argument) (*graph.Definition, error) {
		return graph.Record(one(16, graph.ReadWrite), func(recorder *graph.Recorder) error {
			_, err := recorder.Submit(graph.Task{Args: []graph.Arg{recorder.Buffer(0).Range(4, 8).Range(a.Offset, a.Length).As(a.Access)}})
			return err
		})
	}
	misuse.Require(env, record, graph.ErrTask, argument{0, 1, 0}, argument{0, 1, graph.ReadWrite + 1})
	misuse.Require(env, record, graph.ErrRange,
		argument{-1, 1, graph.Read}, argument{0, 9, graph.Read}, argument{1, 8, graph.Read}, argument{9, 0, graph.Read},
		argument{0, -1, graph.Read}, argument{math.MaxInt, 1, graph.Read}, argument{1, math.MaxInt, graph.Read})
}
