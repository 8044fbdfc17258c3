package seats

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
)

func TestOneSeatOneGuest(t *testing.T) {
	server := httptest.NewServer(NewServer())
	defer server.Close()
	var booked atomic.Int32
	var guests sync.WaitGroup
	for _, guest := range []string{"ada", "bob"} {
		guests.Go(func() {
			response, err := server.Client().Post(server.URL+"/seats/12A?guest="+guest, "", nil)
			if err != nil {
				t.Error(err)
				return
			}
			defer response.Body.Close() //nolint:errcheck // it is only read
			t.Log(guest, "gets", response.Status)
			if response.StatusCode == http.StatusCreated {
				booked.Add(1)
			}
		})
	}
	guests.Wait()
	if booked.Load() != 1 {
		t.Errorf("%d guests have booked one seat", booked.Load())
	}
}
