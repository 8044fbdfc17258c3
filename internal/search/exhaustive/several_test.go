package exhaustive_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/exhaustive"
)

// This file has an executor of its own, with no goroutines, whose steps may touch several objects.

// A move is one step. It reads its object if it is a load, and otherwise adds to each of its objects.
// A select first waits until one of its objects is odd.
type move struct {
	kind    opcode.Kind
	objects []search.ObjectID
}

// A board is a program: the moves of each thread.
type board [][]move

func (board) Validate() error  { return nil }
func (board) Operations() int  { return 0 }
func (b board) String() string { return fmt.Sprint([][]move(b)) }

// A game is one run of a board.
type game struct {
	board
	next  [3]int
	cells [4]int
	// histories lists, for each object, its writers in order, and between them the set of its readers.
	// Two runs are in one class exactly if these are equal.
	histories [4][]int
}

func (*game) Object(search.ObjectID) (held bool, count int64) { return false, 0 }

func (*game) Operands(search.ThreadID) (delta int64, deadline time.Duration) {
	return 0, opcode.Forever
}

func (g *game) OtherObjects(thread search.ThreadID) []search.ObjectID {
	return g.board[thread][g.next[thread]].objects[1:]
}

func (g *game) canMove(thread int) bool {
	if g.next[thread] == len(g.board[thread]) {
		return false
	}
	next := g.board[thread][g.next[thread]]
	isOdd := func(object search.ObjectID) bool { return g.cells[object]%2 == 1 }
	return next.kind != opcode.Select || slices.ContainsFunc(next.objects, isOdd)
}

func (g game) after(thread int) game {
	made := g.board[thread][g.next[thread]]
	for _, object := range made.objects {
		history := slices.Clone(g.histories[object])
		if made.kind == opcode.Load {
			history[len(history)-1] |= 1 << (4*thread + g.next[thread])
		} else {
			history = append(history, thread, 0)
			g.cells[object]++
		}
		g.histories[object] = history
	}
	g.next[thread]++
	return g
}

func newGame(b board) game { return game{board: b, histories: [4][]int{{0}, {0}, {0}, {0}}} }

// collect tries every order.
func (g game) collect(classes map[string]bool) {
	ended := true
	for thread := range g.board {
		if g.canMove(thread) {
			ended = false
			g.after(thread).collect(classes)
		}
	}
	if ended {
		classes[fmt.Sprint(g.histories)] = true
	}
}

// A referee is the executor. It keeps the class of each run that reached its end.
type referee struct {
	search.Executor // nil: exhaustive search only runs
	classes         []string
}

func (r *referee) Run(_ context.Context, input search.Input, by search.Strategy) search.Result {
	g := newGame(input.(board))
	state := &search.State{Objects: &g}
	for {
		state.Threads, state.Enabled = nil, nil
		for thread, moves := range g.board {
			announced := search.ThreadState{Parent: search.NoThread, Done: g.next[thread] == len(moves)}
			if !announced.Done {
				next := moves[g.next[thread]]
				announced.Next = search.Op{Kind: next.kind, Object: next.objects[0], Several: len(next.objects) > 1}
			}
			state.Threads = append(state.Threads, announced)
			if g.canMove(thread) {
				state.Enabled = append(state.Enabled, search.ThreadID(thread))
			}
		}
		if len(state.Enabled) == 0 {
			r.classes = append(r.classes, fmt.Sprint(g.histories))
			return search.Result{Verdict: search.Held, Final: state}
		}
		thread := by.Pick(state)
		if thread == search.Stop {
			return search.Result{Verdict: search.Stopped, Final: state}
		}
		state.Last = search.Event{Thread: thread, Op: state.Threads[thread].Next}
		g = g.after(int(thread))
	}
}

func randomBoard(random *rand.Rand) board {
	b := make(board, 2+random.IntN(2))
	for thread := range b {
		for range 1 + random.IntN(3) {
			objects := []search.ObjectID{1, 2, 3}
			random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
			b[thread] = append(b[thread], []move{
				{opcode.Load, objects[:1]}, {opcode.Update, objects[:1]}, {opcode.Update, objects[:1]},
				{opcode.Update, objects[:2]}, {opcode.Update, objects}, {opcode.Select, objects[:2]},
			}[random.IntN(6)])
		}
	}
	return b
}

func TestStepsOnSeveralObjectsGiveEachClassOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 1500 {
		program, want := randomBoard(random), map[string]bool{}
		newGame(program).collect(want)
		var executor referee
		expect(t, exhaustive.Search(t.Context(), &executor, program, everyClass), search.Held, "")
		slices.Sort(executor.classes)
		if !slices.Equal(executor.classes, slices.Sorted(maps.Keys(want))) {
			t.Fatalf("%v: reduction completes %d runs, and brute force finds %d classes", program, len(executor.classes), len(want))
		}
	}
}
