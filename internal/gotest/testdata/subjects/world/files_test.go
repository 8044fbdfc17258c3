package world

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"time"
)

var home = must(os.Getwd())

func TestEachRunHasTheProcessAsItBegan(t *testing.T) {
	go func() {}()
	if must(os.Getwd()) != home || os.Getenv("WORLD_SETTING") != "" || os.Stdout == os.Stderr || time.Local == time.UTC {
		t.Fatal("an earlier run shows")
	}
	folder := filepath.Join(t.TempDir(), "..", "left behind")
	is(t, os.Mkdir(folder, 0o700), nil)
	must(os.Create(filepath.Join(folder, "open")))
	if os.Getenv("PLAIN_GO") == "" { // go test has no next run to be spoilt
		os.Chdir(folder)
		os.Setenv("WORLD_SETTING", "set")
		os.Stdout.Close()
		os.Stdout, time.Local = os.Stderr, time.UTC
	}
}

func TestFiles(t *testing.T) {
	folder := t.TempDir()
	var writers sync.WaitGroup
	for i := range 2 {
		writers.Go(func() { is(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(i)), []byte("x"), 0o600), nil) })
	}
	writers.Wait()
	if entries := must(os.ReadDir(folder)); len(entries) != 2 {
		t.Fatal(entries)
	}
	must(os.ReadFile("files_test.go"))
}

func TestPipes(t *testing.T) {
	sent := bytes.Repeat([]byte("x"), 200<<10)
	systemReader, systemWriter, _ := os.Pipe()
	reader, writer := io.Pipe()
	near, far := net.Pipe()
	pass := func(to io.WriteCloser, from io.Reader) {
		must(io.Copy(to, from))
		to.Close()
	}
	go pass(systemWriter, bytes.NewReader(sent))
	go pass(writer, systemReader)
	go pass(near, reader)
	if !bytes.Equal(must(io.ReadAll(far)), sent) {
		t.Fatal("bytes were lost")
	}
}

func TestASystemPipeHasDeadlinesAndCanBeClosed(t *testing.T) {
	reader, writer, _ := os.Pipe()
	defer writer.Close()
	reader.SetReadDeadline(time.Now().Add(time.Millisecond))
	is(t, second(reader.Read(make([]byte, 1))), os.ErrDeadlineExceeded)
	reader.SetReadDeadline(time.Time{})
	go reader.Close()
	is(t, second(reader.Read(make([]byte, 1))), os.ErrClosed)
}

func TestStandardInputIsEmpty(t *testing.T) {
	is(t, second(os.Stdin.Read(make([]byte, 1))), io.EOF)
}

func TestAServerMayAskForSignals(t *testing.T) {
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	stop()
	<-ctx.Done()
}

func TestGoroutinesLockedToThreads(t *testing.T) {
	done := make(chan bool)
	for range 2 {
		go func() {
			runtime.LockOSThread()
			done <- true
		}()
	}
	<-done
}

func TestFilesHaveTheTimeOfTheirLastChange(t *testing.T) {
	older, newer := filepath.Join(t.TempDir(), "older"), filepath.Join(t.TempDir(), "newer")
	os.WriteFile(older+".part", nil, 0o600)
	time.Sleep(50 * time.Millisecond)
	os.WriteFile(newer, nil, 0o600)
	os.Rename(older+".part", older)
	first, second := must(os.Stat(older)).ModTime(), must(os.Stat(newer)).ModTime()
	if second.Sub(first) < 30*time.Millisecond || time.Since(second).Abs() > time.Minute {
		t.Fatal(first, second, time.Now())
	}
}

func TestWaitingThroughReflection(*testing.T) {
	var group sync.WaitGroup
	group.Go(func() {})
	reflect.ValueOf(group.Wait).Call(nil)
	group.Go(func() {})
	reflect.ValueOf(&group).MethodByName("Wait").Interface().(func())()
}
