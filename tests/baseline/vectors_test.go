package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

// The baseline gives no warnings or suggestions, and words its own messages.
var comparedKeys = []string{"ok", "reason", "name", "alreadyRunning", "resources", "canonical"}

func TestVectors(t *testing.T) {
	paths, err := filepath.Glob("../vectors/*.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	ran := 0
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range bytes.Split(bytes.TrimSpace(data), []byte("\n")) {
			vector := decode[struct {
				Request json.RawMessage
				Expect  map[string]any
			}](t, line)
			if op := decode[struct{ Op string }](t, vector.Request).Op; op != "start" && op != "quantity" {
				continue
			}
			ran++
			var out bytes.Buffer
			if err := eval(bytes.NewReader(vector.Request), &out); err != nil {
				t.Fatal(err)
			}
			answer := decode[map[string]any](t, out.Bytes())
			for _, key := range comparedKeys {
				if want, ok := vector.Expect[key]; ok && !reflect.DeepEqual(answer[key], want) {
					t.Errorf("%s:%d: want %s = %v in %s", path, i+1, key, want, &out)
				}
			}
		}
	}
	if ran == 0 {
		t.Fatal("found no vectors")
	}
	t.Logf("ran %d vectors", ran)
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%s: %v", data, err)
	}
	return value
}
