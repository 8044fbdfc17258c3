package linear

import "slices"

// A scenario such as {Take() | Take()} waits for ever even on a correct queue. Telling that from a lost wake-up
// would need a timeout, and would leave goroutines behind. So the reference is run in every order that the calls
// can come in, and a call that some order leaves waiting is dropped from the scenario.

// mostOrders bounds how many orders a scenario with a waiting call may have.
const mostOrders = 200

// withoutEndlessWaits returns a scenario that ends in every order.
func (s *Spec[T]) withoutEndlessWaits(drawn scenario[T]) scenario[T] {
	mayWait := func(each *call[T]) bool { return each.waits != nil }
	if !slices.ContainsFunc(slices.Concat(drawn.setUp, slices.Concat(drawn.scripts...), drawn.final), mayWait) {
		return drawn
	}
	for drawn.orders() > mostOrders {
		longest := slices.MaxFunc(drawn.scripts, func(a, b []*call[T]) int { return len(a) - len(b) })
		drawn = drawn.without(longest[len(longest)-1])
	}
	for {
		stuck := s.findStuck(s.startAt(nil), [][][]*call[T]{{drawn.setUp}, drawn.scripts, {drawn.final}})
		if stuck == nil {
			return drawn
		}
		drawn = drawn.without(stuck)
	}
}

// orders counts the ways to merge the scripts.
func (s scenario[T]) orders() int {
	orders, merged := 1, 0
	for _, script := range s.scripts {
		for i := range script {
			merged++
			orders = orders * merged / (i + 1)
		}
	}
	return orders
}

func (s scenario[T]) without(dropped *call[T]) scenario[T] {
	drop := func(calls []*call[T]) []*call[T] {
		return slices.DeleteFunc(slices.Clone(calls), func(each *call[T]) bool { return each == dropped })
	}
	smaller := scenario[T]{setUp: drop(s.setUp), final: drop(s.final)}
	for _, script := range s.scripts {
		smaller.scripts = append(smaller.scripts, drop(script))
	}
	return smaller
}

// findStuck returns a call that waits for ever in some order of what is left, or nil. Each
// of the parts begins when the one before has ended, and has scripts that run side by side.
func (s *Spec[T]) findStuck(from *state[T], parts [][][]*call[T]) *call[T] {
	defer from.release()
	for len(parts) > 0 && len(slices.Concat(parts[0]...)) == 0 {
		parts = parts[1:]
	}
	if len(parts) == 0 {
		return nil
	}
	var waiting *call[T]
	moved := false
	for i, script := range parts[0] {
		if len(script) == 0 {
			continue
		}
		next, _ := from.after(script[0])
		if next == nil {
			waiting = script[0]
			continue
		}
		rest := slices.Clone(parts)
		rest[0] = slices.Clone(parts[0])
		rest[0][i], moved = script[1:], true
		if stuck := s.findStuck(next, rest); stuck != nil {
			return stuck
		}
	}
	if moved {
		return nil
	}
	return waiting
}
