// Package lockstep exports nothing. It embeds the source that "lockstep test"
// carries into users' builds, which only a file in this folder can reach.
package lockstep

import (
	"embed"

	"github.com/lockstep/lockstep/internal/gotest/patch"
)

//go:embed internal/atomicfile internal/driver internal/frames internal/opcode internal/search internal/worker
//go:embed internal/gotest/execute internal/gotest/handover internal/gotest/testjob
//go:embed internal/gotest/fuzzing internal/gotest/tape internal/history
var source embed.FS

func init() { patch.Source = source }
