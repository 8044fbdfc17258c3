// Package misuse checks that constructors refuse settings out of range.
package misuse

import (
	"errors"

	"github.com/lockstep/lockstep/internal/seamrun"
)

// Require fails unless build refuses each of the settings, with want if that is not nil.
func Require[Settings, Built any](env *seamrun.Env, build func(Settings) (Built, error), want error, settings ...Settings) {
	for _, bad := range settings {
		if _, err := build(bad); err == nil || want != nil && !errors.Is(err, want) {
			env.Failf("bounds", "not refused", "settings out of range (%+v) give the error %v", bad, err)
		}
	}
}
