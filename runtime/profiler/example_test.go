package profiler_test

import (
	"fmt"
	"log"

	"github.com/lockstep/lockstep/runtime/profiler"
)

// A burst far larger than all the buffers together arrives whole.
func Example() {
	p, err := profiler.New(profiler.Config{BufferRecords: 16, Buffers: 2})
	if err != nil {
		log.Fatal(err)
	}
	writer, err := p.Writer(0)
	if err != nil {
		log.Fatal(err)
	}
	if err := p.Start(); err != nil {
		log.Fatal(err)
	}
	for token := range uint64(1000) {
		if err := writer.Append(profiler.Record{Task: 7, Token: token + 1}); err != nil {
			log.Fatal(err)
		}
	}
	result, err := p.Stop()
	fmt.Println(len(result.Records), err)
	// Output: 1000 <nil>
}
