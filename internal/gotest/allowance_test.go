package gotest

import (
	"testing"
	"time"
)

func TestSlowTestsOverrunTheBudgetByLittle(t *testing.T) {
	const tests, budget = 20, 10 * time.Second
	funds, total := newAllowance(budget, 1), time.Duration(0)
	for left := tests; left > 0; left-- {
		share, limit := funds.draw(left)
		if share != budget/tests || limit < leastScheduleLimit {
			t.Fatalf("with %d tests left, the share is %v and the limit %v", left, share, limit)
		}
		funds.settle(share, limit)
		total += limit
	}
	if most := leastReserve + tests*leastScheduleLimit; total > most {
		t.Errorf("tests that never end took %v, want at most %v", total, most)
	}
}

func TestQuickTestsLeaveTheirShareToTheOthers(t *testing.T) {
	funds := newAllowance(time.Minute, 2)
	share, _ := funds.draw(4)
	funds.settle(share, 0)
	if next, limit := funds.draw(3); share != 30*time.Second || next != 40*time.Second || limit != time.Minute {
		t.Errorf("the shares are %v and %v, and the limit %v", share, next, limit)
	}
}
