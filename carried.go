// Package lockstep exports nothing. It embeds the source that "lockstep test"
// carries into users' builds, which only a file in this folder can reach.
package lockstep

import (
	"embed"

	"github.com/lockstep/lockstep/internal/gotest/carried"
)

//go:embed internal/atomicfile internal/driver internal/frames internal/hook internal/opcode internal/picture
//go:embed internal/seamrun internal/search internal/worker runtime/seam
//go:embed internal/gotest/standin internal/gotest/testjob internal/gotest/testmain
var source embed.FS

func init() { carried.Source = source }
