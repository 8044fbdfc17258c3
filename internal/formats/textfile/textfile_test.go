package textfile

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/formats/textfile/textfiletest"
)

func save(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReadAndHeadDecode(t *testing.T) {
	for name, each := range map[string]struct{ content, want string }{
		"one byte":         {"a", "a"},
		"marked UTF-8":     {"\xef\xbb\xbfaé", "aé"},
		"Latin-1":          {"a\xe9", "a\xe9"},
		"UTF-16LE":         {"\xff\xfea\x00\xe9\x00", "aé"},
		"UTF-16BE":         {"\xfe\xff\x00a\x00\xe9", "aé"},
		"gzipped UTF-16":   {textfiletest.Gzip(t, "\xff\xfea\x00\xe9\x00"), "aé"},
		"two gzip members": {textfiletest.Gzip(t, "a") + textfiletest.Gzip(t, "é"), "aé"},
	} {
		for _, reader := range []func(string) (*File, error){Read, Head} {
			file, err := reader(save(t, each.content))
			if err != nil || string(file.Text) != each.want {
				t.Errorf("%s: got %+v, %v", name, file, err)
			}
		}
	}
}

func TestRefusalsNameTheFileAndTheCause(t *testing.T) {
	var archive bytes.Buffer
	if err := tar.NewWriter(&archive).WriteHeader(&tar.Header{Name: "deps.json"}); err != nil {
		t.Fatal(err)
	}
	wrongChecksum := []byte(textfiletest.Gzip(t, "text"))
	wrongChecksum[len(wrongChecksum)-8]++
	for content, want := range map[string]string{
		"\r\n":                                 "the file is empty",
		textfiletest.Gzip(t, ""):               "the file is empty",
		"a\x00b\x00":                           "UTF-16 with a byte-order mark",
		"\xff\xfe\x00\x00a\x00\x00\x00":        "UTF-16 with a byte-order mark",
		"BZh91AY&SY":                           "bzip2: unpack it first",
		"\x28\xb5\x2f\xfd":                     "zstd: unpack it first",
		textfiletest.Gzip(t, archive.String()): "tar archive: unpack it first",
		textfiletest.Gzip(t, textfiletest.Gzip(t, "a")):    "twice",
		string(wrongChecksum):                              "damaged gzip data",
		textfiletest.Gzip(t, "a") + "text that was added ": "damaged gzip data",
	} {
		path := save(t, content)
		_, err := Read(path)
		if err == nil || !strings.HasPrefix(err.Error(), path+": ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got error %v, want %q", content, err, want)
		}
	}
}

func TestEveryCutOfAGzipIsTruncated(t *testing.T) {
	whole := textfiletest.Gzip(t, "digraph { a -> b }")
	for length := len(gzipMagic); length < len(whole); length++ {
		_, err := Read(save(t, whole[:length]))
		if err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Errorf("cut to %d bytes: got error %v", length, err)
		}
	}
}

func TestLimitAppliesToDecompressedBytes(t *testing.T) {
	const limit = 1 << 20
	full := strings.Repeat("a", limit)
	for _, content := range []string{full, textfiletest.Gzip(t, full)} {
		file, err := read(save(t, content), limit)
		if err != nil || len(file.Text) != limit {
			t.Errorf("at the limit: got error %v", err)
		}
	}
	for path, want := range map[string]string{
		save(t, full+"a"):                       "larger than the limit of 1 MiB",
		save(t, textfiletest.Gzip(t, full+"a")): "larger than the limit of 1 MiB once decompressed",
		t.TempDir():                             "is a folder",
	} {
		_, err := read(path, limit)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}
