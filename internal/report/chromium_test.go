package report

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

// A browser is headless Chromium, driven over a pair of pipes by the DevTools
// protocol, so that clicks and keys are real input events.
type browser struct {
	commands *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
	loaded   bool
	// troubles lists uncaught exceptions, dialogs, and whatever the page's policy refused.
	troubles []string
}

type object = map[string]any

func startBrowser(t *testing.T) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("needs chromium on PATH, and inherited pipes")
	}
	// Not t.TempDir, which fails the test if a late child process writes there.
	profile, err := os.MkdirTemp("", "lockstep-chromium") //nolint:usetesting // see above
	must(t, err)
	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--user-data-dir=" + profile,
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	theirCommands, commands, err := os.Pipe()
	must(t, err)
	replies, theirReplies, err := os.Pipe()
	must(t, err)
	patience, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	chromium := exec.CommandContext(patience, path, append(flags, "about:blank")...)
	chromium.ExtraFiles = []*os.File{theirCommands, theirReplies}
	must(t, chromium.Start())
	_, _ = theirCommands.Close(), theirReplies.Close()
	t.Cleanup(func() {
		_ = commands.Close() // Chromium quits when this pipe ends
		_, _, _ = chromium.Wait(), replies.Close(), os.RemoveAll(profile)
		cancel()
	})

	b := &browser{commands: commands, replies: bufio.NewReader(replies)}
	target := call[struct{ TargetID string }](t, b, "Target.createTarget", object{"url": "about:blank"})
	b.session = call[struct{ SessionID string }](t, b, "Target.attachToTarget", object{"targetId": target.TargetID, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		b.do(t, domain+".enable", nil)
	}
	b.do(t, "Emulation.setDeviceMetricsOverride", object{"width": 1200, "height": 700, "deviceScaleFactor": 1, "mobile": false})
	return b
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func (b *browser) receive(t *testing.T) message {
	t.Helper()
	text, err := b.replies.ReadBytes(0)
	must(t, err)
	var received message
	must(t, json.Unmarshal(text[:len(text)-1], &received))
	switch received.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Runtime.exceptionThrown", "Log.entryAdded":
		b.troubles = append(b.troubles, string(received.Params))
	case "Page.javascriptDialogOpening":
		t.Fatalf("the page opened a dialog: %s", received.Params)
	}
	return received
}

func call[Result any](t *testing.T, b *browser, method string, params object) (result Result) {
	t.Helper()
	b.lastID++
	command := object{"id": b.lastID, "method": method}
	if params != nil {
		command["params"] = params
	}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	text, err := json.Marshal(command)
	must(t, err)
	_, err = b.commands.Write(append(text, 0))
	must(t, err)
	for {
		if reply := b.receive(t); reply.ID == b.lastID {
			if reply.Error != nil {
				t.Fatalf("%s: %s", method, reply.Error)
			}
			must(t, json.Unmarshal(reply.Result, &result))
			return result
		}
	}
}

func (b *browser) do(t *testing.T, method string, params object) {
	t.Helper()
	call[struct{}](t, b, method, params)
}

// open shows the run's page, from a file. If LOCKSTEP_SCREENSHOTS names a
// folder, the page's last state is saved there when the test ends.
func (b *browser) open(t *testing.T, run *Run) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	must(t, os.WriteFile(path, render(t, run), 0o600))
	b.loaded, b.troubles = false, nil
	b.do(t, "Page.navigate", object{"url": (&url.URL{Scheme: "file", Path: path}).String()})
	for !b.loaded {
		b.receive(t)
	}
	t.Cleanup(func() {
		if folder := os.Getenv("LOCKSTEP_SCREENSHOTS"); folder != "" {
			picture, err := base64.StdEncoding.DecodeString(call[struct{ Data string }](t, b, "Page.captureScreenshot", nil).Data)
			must(t, err)
			must(t, os.WriteFile(filepath.Join(folder, filepath.Base(t.Name())+".png"), picture, 0o600))
		}
		for _, trouble := range b.troubles {
			t.Errorf("the browser reported %s", trouble)
		}
	})
}

func evaluate[Value any](t *testing.T, b *browser, expression string) Value {
	t.Helper()
	reply := call[struct {
		Result           struct{ Value Value }
		ExceptionDetails json.RawMessage
	}](t, b, "Runtime.evaluate", object{"expression": expression, "returnByValue": true})
	if reply.ExceptionDetails != nil {
		t.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

// texts returns the text of each element that the selector matches.
func (b *browser) texts(t *testing.T, selector string) []string {
	t.Helper()
	return evaluate[[]string](t, b, fmt.Sprintf("[...document.querySelectorAll(%q)].map(node => node.textContent)", selector))
}

func (b *browser) press(t *testing.T, key string) {
	t.Helper()
	b.do(t, "Input.dispatchKeyEvent", object{"type": "keyDown", "key": key})
}

// click presses the mouse on the middle of an element.
func (b *browser) click(t *testing.T, selector string) {
	t.Helper()
	box := evaluate[struct{ X, Y, Width, Height float64 }](t, b,
		fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().toJSON()", selector))
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.do(t, "Input.dispatchMouseEvent", object{
			"type": event, "button": "left", "clickCount": 1, "x": box.X + box.Width/2, "y": box.Y + box.Height/2,
		})
	}
}
