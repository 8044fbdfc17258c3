//go:build !unix

package contract

// untouched returns memory that nothing will use.
func untouched(size int) (memory []byte, release func(), err error) {
	return make([]byte, size), func() {}, nil
}
