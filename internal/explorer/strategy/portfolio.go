package strategy

import "github.com/lockstep/lockstep/internal/explorer"

// A Portfolio samples the schedules of one program, run after run. Its choices
// depend only on its seed and on the results it has been told of.
type Portfolio struct{ random Random }

// NewPortfolio returns a portfolio that knows nothing of its program yet.
func NewPortfolio(seed uint64) *Portfolio { return &Portfolio{random: Random{state: seed}} }

// Next returns the strategy for the next run.
func (p *Portfolio) Next() explorer.Strategy { return &p.random }

// Learn tells the portfolio how the run under the last strategy went.
func (p *Portfolio) Learn(*explorer.Result) {}
