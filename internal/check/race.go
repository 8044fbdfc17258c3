package check

import (
	"context"
	"reflect"
	"testing"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/races"
)

// shrinkRace hands a data race to a second process of the command. A test
// binary has no way in for that, and keeps the case as found.
func shrinkRace(ctx context.Context, failed *casefile.Case) {
	if testing.Testing() {
		return
	}
	races.Shrink(ctx, failed, func(string) (explorer.Input, error) {
		empty, _ := reflect.TypeAssert[explorer.Input](reflect.New(reflect.TypeOf(failed.Input).Elem()))
		return empty, nil
	})
}
