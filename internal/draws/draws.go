// Package draws is the input of a sim body: the numbers that it draws.
package draws

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/search"
)

const (
	// mostDraws stops a body that draws for ever.
	mostDraws  = 100_000
	shownDraws = 12
	// Deleting an item of a list is tried for items of up to itemDraws draws, in
	// inputs of up to listDraws, since the candidates grow as the square.
	itemDraws, listDraws = 3, 48
)

// Input is a body's draws, as the shrinker and a case file see them.
type Input struct {
	Draws []Draw `json:"draws"`

	// loose lets the draws differ from those that the body asks for, as they do
	// once the shrinker has edited them.
	loose bool
}

// A Draw is one number.
type Draw struct {
	Name  string `json:"name"`
	Value int    `json:"value"`

	high int
}

// Validate implements search.Input.
func (in *Input) Validate() error {
	if len(in.Draws) > mostDraws {
		return fmt.Errorf("there are %d draws, and the limit is %d", len(in.Draws), mostDraws)
	}
	return nil
}

// Loosened returns the same draws, in the form that the shrinker may edit.
func (in *Input) Loosened() *Input { return &Input{Draws: in.Draws, loose: true} }

// Drawer returns the answers for one run.
func (in *Input) Drawer() Drawer {
	if in.loose {
		return &looseDrawer{draws: in.Draws, next: map[string]int{}}
	}
	return &exactDrawer{left: in.Draws}
}

// Operations implements search.Input.
func (in *Input) Operations() int { return len(in.Draws) }

func (in *Input) String() string {
	if len(in.Draws) == 0 {
		return "no draws"
	}
	var parts []string
	for _, each := range in.Draws[:min(len(in.Draws), shownDraws)] {
		parts = append(parts, fmt.Sprint(each.Name, " ", each.Value))
	}
	if more := len(in.Draws) - shownDraws; more > 0 {
		parts = append(parts, fmt.Sprint("and ", more, " more"))
	}
	return strings.Join(parts, ", ")
}

// Smaller deletes an item from the middle of a list: it lowers what may be the
// list's length, and drops some later draws.
func (in *Input) Smaller() iter.Seq[search.Input] {
	return func(yield func(search.Input) bool) {
		if len(in.Draws) > listDraws {
			return
		}
		for length, count := range in.Draws {
			for start := length + 1; count.Value > 0 && start < len(in.Draws); start++ {
				for end := start + 1; end <= min(start+itemDraws, len(in.Draws)); end++ {
					smaller := *in
					smaller.Draws = slices.Concat(in.Draws[:start], in.Draws[end:])
					smaller.Draws[length].Value--
					if !yield(&smaller) {
						return
					}
				}
			}
		}
	}
}

// A Drawer answers the draws of one run.
type Drawer interface {
	Draw(name string, low, high int) (int, error)
}

// exactDrawer repeats recorded draws, and refuses any others.
type exactDrawer struct{ left []Draw }

func (d *exactDrawer) Draw(name string, low, high int) (int, error) {
	if len(d.left) == 0 {
		return 0, fmt.Errorf("the body draws %q, which it did not before", name)
	}
	next := d.left[0]
	d.left = d.left[1:]
	if next.Name != name || next.Value < low || next.Value > high {
		return 0, fmt.Errorf("the body draws %q from %d to %d, where it drew %q as %d before",
			name, low, high, next.Name, next.Value)
	}
	return next.Value, nil
}

// looseDrawer matches draws by name, so that shortening one list does not shift
// the draws after it, and brings each into range.
type looseDrawer struct {
	draws []Draw
	next  map[string]int
}

func (d *looseDrawer) Draw(name string, low, high int) (int, error) {
	index, value := d.next[name], 0
	for index < len(d.draws) && d.draws[index].Name != name {
		index++
	}
	d.next[name] = index + 1
	if index < len(d.draws) {
		value = d.draws[index].Value
	}
	return min(max(value, low), high), nil
}

// A Recorder is a Drawer that keeps what its Source answers.
type Recorder struct {
	Source func(name string, low, high int) int
	Input
}

// Draw implements Drawer.
func (r *Recorder) Draw(name string, low, high int) (int, error) {
	if len(r.Draws) == mostDraws {
		return 0, errors.New("the body draws more than 100,000 numbers")
	}
	value := r.Source(name, low, high)
	r.Draws = append(r.Draws, Draw{Name: name, Value: value, high: high})
	return value, nil
}

// Following returns how the next input begins, counting as an odometer does.
func (in *Input) Following() (prefix []Draw, more bool) {
	for last, each := range slices.Backward(in.Draws) {
		if each.Value < each.high {
			each.Value++
			return append(slices.Clone(in.Draws[:last]), each), true
		}
	}
	return nil, false
}

// Between favours the ends of the range and small numbers, where bugs gather.
func Between(random *rand.Rand, low, high int) int {
	switch random.IntN(8) {
	case 0:
		return low
	case 1:
		return high
	case 2, 3:
		size := int(random.Int32() >> random.IntN(32))
		if random.IntN(2) == 0 && low < 0 {
			size = -size
		}
		if size >= low && size <= high {
			return size
		}
	}
	span := uint64(high) - uint64(low) + 1
	if span == 0 {
		return int(random.Uint64())
	}
	return low + int(random.Uint64N(span))
}
