// Package lockstep exports nothing. It embeds the source that "lockstep test"
// carries into users' builds, which only a file in this folder can reach.
package lockstep

import (
	"embed"

	"github.com/lockstep/lockstep/internal/instrument/carried"
)

//go:embed internal/explorer runtime/seam
var source embed.FS

func init() { carried.Source = source }
