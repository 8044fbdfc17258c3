package execute

import (
	"fmt"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// words puts a step in each of the ways that it can turn out.
type words struct {
	does, blocks, swaps string
	// within ends each of them.
	within string
	// woken marks the step that ends a wait.
	woken bool
}

func objectName(op search.Op, at stop) string {
	switch {
	case at.noun == "":
		return explain.ObjectName(op.Kind, op.Object)
	case strings.Contains(at.noun, " ") && !strings.HasSuffix(at.noun, " of channel") || op.Object == 0:
		return at.noun
	}
	return fmt.Sprintf("%s %d", at.noun, op.Object)
}

func within(function string) string {
	if function == "" {
		return ""
	}
	return ", in " + function
}

func describe(op search.Op, at stop, inside string) words {
	object := objectName(op, at)
	described := words{
		does: explain.Does(op.Kind, object), blocks: "has to wait on " + object, swaps: "swaps " + object,
		woken: at.reason == handover.Blocked, within: within(inside),
	}
	switch op.Kind {
	case opcode.Sleep:
		described.does = fmt.Sprintf("has slept for %v", time.Duration(at.number))
	case opcode.TryLock, opcode.TryReadLock:
		described.does = "tries to lock " + object
	default:
	}
	for _, text := range []*string{&described.does, &described.blocks, &described.swaps} {
		*text += described.within
	}
	return described
}
