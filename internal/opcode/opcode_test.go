package opcode

import "testing"

func TestKindNamesParse(t *testing.T) {
	for kind := range kindCount {
		if parsed, known := ParseKind(kind.String()); !known || parsed != kind || kind.String() == "" {
			t.Errorf("kind %d is named %q, which parses as %d", kind, kind, parsed)
		}
	}
}
