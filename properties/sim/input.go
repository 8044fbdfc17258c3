package sim

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/explorer"
)

const (
	// mostDraws stops a body that draws for ever.
	mostDraws  = 100_000
	shownDraws = 12
	// Deleting an item of a list is tried for items of up to itemDraws draws, in
	// inputs of up to listDraws, since the candidates grow as the square.
	itemDraws, listDraws = 3, 48
)

// input is a body and its draws, as the explorer and a case file see them.
type input struct {
	Draws []drawn `json:"draws"`

	body func(*T)
	// loose lets the draws differ from those that the body asks for, as they do
	// once the shrinker has edited them.
	loose bool
}

type drawn struct {
	Name  string `json:"name"`
	Value int    `json:"value"`

	high int
}

// Configure says that a body need not report its progress.
func (*input) Configure(config *explorer.Config) { config.Finite = false }

func (in *input) Validate() error {
	if len(in.Draws) > mostDraws {
		return fmt.Errorf("there are %d draws, and the limit is %d", len(in.Draws), mostDraws)
	}
	return nil
}

func (in *input) Run(env *explorer.Env) { in.body(&T{env: env, draws: in.drawer()}) }

func (in *input) drawer() drawer {
	if in.loose {
		return &looseDrawer{draws: in.Draws, next: map[string]int{}}
	}
	return &exactDrawer{left: in.Draws}
}

func (in *input) Operations() int { return len(in.Draws) }

func (in *input) String() string {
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
func (in *input) Smaller() iter.Seq[explorer.Input] {
	return func(yield func(explorer.Input) bool) {
		if len(in.Draws) > listDraws {
			return
		}
		for length, count := range in.Draws {
			for start := length + 1; count.Value > 0 && start < len(in.Draws); start++ {
				for end := start + 1; end <= min(start+itemDraws, len(in.Draws)); end++ {
					smaller := *in
					smaller.Draws = slices.Concat(in.Draws[:start], in.Draws[end:])
					if smaller.Draws[length].Value--; !yield(&smaller) {
						return
					}
				}
			}
		}
	}
}

// A drawer answers the draws of one run.
type drawer interface {
	draw(name string, low, high int) (int, error)
}

// exactDrawer repeats recorded draws, and refuses any others.
type exactDrawer struct{ left []drawn }

func (d *exactDrawer) draw(name string, low, high int) (int, error) {
	if len(d.left) == 0 {
		return 0, fmt.Errorf("the body draws %q, which it did not before", name)
	}
	next := d.left[0]
	if d.left = d.left[1:]; next.Name != name || next.Value < low || next.Value > high {
		return 0, fmt.Errorf("the body draws %q from %d to %d, where it drew %q as %d before", name, low, high, next.Name, next.Value)
	}
	return next.Value, nil
}

// looseDrawer matches draws by name, so that shortening one list does not shift
// the draws after it, and brings each into range.
type looseDrawer struct {
	draws []drawn
	next  map[string]int
}

func (d *looseDrawer) draw(name string, low, high int) (int, error) {
	index, value := d.next[name], 0
	for index < len(d.draws) && d.draws[index].Name != name {
		index++
	}
	if d.next[name] = index + 1; index < len(d.draws) {
		value = d.draws[index].Value
	}
	return min(max(value, low), high), nil
}

// A recorder keeps what its source answers.
type recorder struct {
	source func(name string, low, high int) int
	draws  []drawn
}

func (r *recorder) draw(name string, low, high int) (int, error) {
	if len(r.draws) == mostDraws {
		return 0, errors.New("the body draws more than 100,000 numbers")
	}
	value := r.source(name, low, high)
	r.draws = append(r.draws, drawn{Name: name, Value: value, high: high})
	return value, nil
}

func (t *T) giveUp(format string, arguments ...any) {
	t.env.GiveUp(fmt.Sprintf(format, arguments...) + " (" + callerPlace() + ")")
}

func callerPlace() string {
	if frames := explorer.Callers(); len(frames) > 0 {
		return frames[0].String()
	}
	return "the body"
}
