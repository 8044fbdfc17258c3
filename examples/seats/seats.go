// Package seats is an ordinary HTTP service, in a module of its own that knows nothing of lockstep.
// It has a bug that go test almost never meets. See "From a bug to its fix" in docs/go-tests.md.
package seats

import (
	"fmt"
	"net/http"
	"sync"
)

// A Server books seats: POST /seats/12A?guest=ada.
type Server struct {
	http.ServeMux

	mu     sync.RWMutex
	guests map[string]string // by seat
}

// NewServer has every seat free.
func NewServer() *Server {
	s := &Server{guests: map[string]string{}}
	s.HandleFunc("POST /seats/{seat}", s.book)
	return s
}

func (s *Server) book(w http.ResponseWriter, r *http.Request) {
	seat := r.PathValue("seat")
	if s.isTaken(seat) {
		http.Error(w, "the seat is taken", http.StatusConflict)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// The bug: another request may have taken the seat since isTaken let go of the lock.
	s.guests[seat] = r.FormValue("guest")
	w.WriteHeader(http.StatusCreated)
	fmt.Fprintln(w, "booked")
}

func (s *Server) isTaken(seat string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.guests[seat] != ""
}
