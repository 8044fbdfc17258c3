package world

import (
	"bytes"
	"compress/gzip"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestHTTP(t *testing.T) {
	for _, major := range []int{1, 2} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			compressed := gzip.NewWriter(w)
			json.NewEncoder(compressed).Encode(struct{ Major int }{r.ProtoMajor})
			compressed.Close()
		}))
		server.EnableHTTP2 = major == 2
		server.StartTLS()
		response := must(server.Client().Get(server.URL))
		var body struct{ Major int }
		if err := json.NewDecoder(response.Body).Decode(&body); err != nil || body.Major != major {
			t.Fatal(body, err)
		}
		response.Body.Close()
		server.Close()
	}
}

func TestAClientTimesOut(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	is(t, second((&http.Client{Timeout: 20 * time.Millisecond}).Get(server.URL)), context.DeadlineExceeded)
}

type database struct {
	driver.Conn
	done bool
}

func init() { sql.Register("memory", &database{}) }

func (*database) Open(string) (driver.Conn, error) { return &database{}, nil }
func (*database) Close() error                     { return nil }
func (*database) Columns() []string                { return []string{"n"} }

func (*database) QueryContext(context.Context, string, []driver.NamedValue) (driver.Rows, error) {
	return &database{}, nil
}

func (d *database) Next(row []driver.Value) error {
	if d.done {
		return io.EOF
	}
	row[0], d.done = int64(7), true
	return nil
}

func TestSQLAndLogging(t *testing.T) {
	db := must(sql.Open("memory", ""))
	defer db.Close()
	db.SetMaxOpenConns(1)
	var output bytes.Buffer
	logger := slog.New(slog.NewTextHandler(&output, nil))
	var queries sync.WaitGroup
	for range 2 {
		queries.Go(func() {
			var n int
			is(t, db.QueryRowContext(t.Context(), "").Scan(&n), nil)
			logger.Info("row", "n", n)
		})
	}
	queries.Wait()
	if strings.Count(output.String(), "n=7\n") != 2 {
		t.Fatal(output.String())
	}
}
