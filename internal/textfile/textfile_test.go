package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for name, content := range map[string]string{
		"UTF-8":             "\xef\xbb\xbfaé",
		"Latin-1":           "a\xe9",
		"UTF-16LE":          "\xff\xfea\x00\xe9\x00",
		"UTF-16BE unmarked": "\x00a\x00\xe9",
		"UTF-32LE":          "\xff\xfe\x00\x00a\x00\x00\x00\xe9\x00\x00\x00",
		"UTF-32BE unmarked": "\x00\x00\x00a\x00\x00\x00\xe9",
	} {
		if file, err := Decode("f", []byte(content)); err != nil || string(file.Text) != "aé" {
			t.Errorf("%s: got %+v, %v", name, file, err)
		}
	}
	if _, err := Decode("f", []byte("\xff\xfea\x00b")); err == nil || !strings.Contains(err.Error(), "truncated") {
		t.Errorf("half a character: got error %v", err)
	}
}

func TestReadRefusesWhatIsTooLargeOrNoFile(t *testing.T) {
	folder := t.TempDir()
	huge := filepath.Join(folder, "huge")
	if err := os.WriteFile(huge, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(huge, MaxBytes+1); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{huge: "larger than the limit of 2000 MiB", folder: "is a folder"} {
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q", path, err, want)
		}
	}
}
