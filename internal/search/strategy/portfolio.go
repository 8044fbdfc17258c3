package strategy

import "github.com/lockstep/lockstep/internal/search"

// A Method is one way of sampling a schedule.
type Method uint8

// The methods.
const (
	Walk Method = iota
	PCT
	POS
	Stall
	ReadsFrom
)

func (m Method) String() string {
	return [...]string{"walk", "PCT", "POS", "stall", "reads-from"}[m]
}

// rotation is short, so that even a handful of runs tries every method.
var rotation = []Method{Stall, POS, PCT, Stall, ReadsFrom, Walk, Stall, ReadsFrom}

// A Portfolio samples the schedules of one program, run after run. Its choices
// depend only on its seed and on the results it has been told of.
type Portfolio struct {
	dice    dice
	methods []Method
	turn    int
	current Method
	// steps and decisions estimate the length of a run. They are 0 before the first.
	steps, decisions int

	sites     sites
	plain     plainRun
	guided    guidedRun
	walk      walk
	pct       pct
	pos       pos
	stall     stall
	readsFrom readsFrom
}

// NewPortfolio returns a portfolio that knows nothing of its program yet.
func NewPortfolio(seed uint64) *Portfolio { return NewPortfolioOf(seed, rotation...) }

// NewPortfolioOf returns a portfolio that takes turns with only the given
// methods, for comparing them. There must be at least one.
func NewPortfolioOf(seed uint64, methods ...Method) *Portfolio {
	p := &Portfolio{dice: dice{seed}, methods: methods}
	// Hashing keeps neighbouring seeds apart, and a program that gets one run
	// should not always get the same method.
	p.dice.state = p.dice.next()
	p.turn = p.dice.below(len(methods))
	return p
}

// Next returns the strategy for the next run. It is good until Next is called again.
func (p *Portfolio) Next() search.Strategy {
	p.current = p.methods[p.turn%len(p.methods)]
	p.turn++
	if p.current == ReadsFrom && p.sites.pairs == 0 {
		p.current = Stall // which learns the sites, and needs none
	}
	switch p.current {
	case Stall:
		p.plain.reset(&p.dice, p.order(oneOf(&p.dice, []Method{POS, POS, PCT, Walk})))
		p.sites.beginRun()
		p.stall.reset(&p.dice, &p.sites, p.orGuess(p.steps))
		return p.guidedBy(&p.stall)
	case ReadsFrom:
		p.plain.reset(&p.dice, p.order(POS))
		p.sites.beginRun()
		p.readsFrom.reset(&p.dice, &p.sites)
		return p.guidedBy(&p.readsFrom)
	default:
		p.plain.reset(&p.dice, p.order(p.current))
		return &p.plain
	}
}

func (p *Portfolio) order(method Method) order {
	switch method {
	case PCT:
		decisions := p.orGuess(p.decisions)
		p.pct.reset(&p.dice, p.dice.magnitude(max(4, decisions/64)), decisions)
		return &p.pct
	case POS:
		p.pos.reset(&p.dice)
		return &p.pos
	default:
		p.walk = walk{dice: &p.dice, burst: p.dice.magnitude(min(p.orGuess(p.steps)/4, 256))}
		return &p.walk
	}
}

func (p *Portfolio) guidedBy(guide guide) search.Strategy {
	p.guided = guidedRun{plainRun: &p.plain, guide: guide, sites: &p.sites, candidates: p.guided.candidates}
	return &p.guided
}

func (p *Portfolio) orGuess(estimate int) int {
	if estimate == 0 {
		return 16 * p.dice.magnitude(64)
	}
	return estimate
}

// Learn tells the portfolio how the run under the last strategy went.
func (p *Portfolio) Learn(result *search.Result) {
	p.steps = blend(p.steps, len(result.Schedule)+result.Unrecorded)
	p.sites.features.witness(result.Schedule)
	p.decisions = blend(p.decisions, p.plain.decisions)
	if p.current == ReadsFrom {
		p.readsFrom.learn()
	}
}

// blend is a moving average, so that one run spent spinning is soon forgotten.
func blend(estimate, sample int) int {
	if estimate == 0 {
		return sample
	}
	return (3*estimate + sample + 3) / 4
}
