package gotest

import (
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
)

func TestSlowTestsOverrunTheBudgetByLittle(t *testing.T) {
	const tests, budget = 20, 10 * time.Second
	funds, total := newAllowance(budget, 1), time.Duration(0)
	funds.beginRound(budget)
	for left := tests; left > 0; left-- {
		share := funds.offer(1 / float64(left))
		limit := funds.draw(share)
		if share.Round(time.Millisecond) != budget/tests || limit < leastScheduleLimit {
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
	funds := newAllowance(2*time.Minute, 2)
	funds.beginRound(time.Minute)
	share := funds.offer(1.0 / 4)
	funds.draw(share)
	funds.settle(share, 0)
	if next := funds.offer(1.0 / 3).Round(time.Millisecond); share != 30*time.Second || next != 40*time.Second {
		t.Errorf("the shares are %v and %v", share, next)
	}
	if funds.beginRound(time.Hour); funds.left != 2*time.Minute {
		t.Errorf("the second round has %v", funds.left)
	}
}

func TestTheSecondRoundGoesToTestsThatStillFindNewOrderings(t *testing.T) {
	fresh := &task{held: driver.Outcome{Schedules: 500, Novelty: 0.9}}
	stale := &task{held: driver.Outcome{Schedules: 500}}
	single := &task{held: driver.Outcome{Schedules: 1, Novelty: 1, Sequential: true}}
	again := secondRound([]*task{fresh, single, stale})
	if len(again) != 2 || again[0] != stale || stale.weight <= 0 || fresh.weight < 10*stale.weight {
		t.Errorf("got %d tasks, with weights %v and %v", len(again), fresh.weight, stale.weight)
	}
}
