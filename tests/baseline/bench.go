package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// workload is decoded up front, so that a pass times nothing but its mode.
type workload struct {
	cluster    *cluster
	texts      [][]byte
	starts     []startRequest
	quantities []string
}

// Results are stored so that the compiler cannot drop the work behind them.
var (
	lastDecision decision
	lastAnswer   []byte
	lastQuantity resource.Quantity
)

// bench stays up between commands, so the caller can interleave it with the
// other side of a comparison and both meet the same machine noise.
func bench(path string, in io.Reader, out io.Writer) error {
	w, err := readWorkload(path)
	if err != nil {
		return fmt.Errorf("workload: %w", err)
	}
	modes := map[string]func() int{"decide": w.decidePass, "json": w.jsonPass, "quantity": w.quantityPass}
	commands := bufio.NewScanner(in)
	for commands.Scan() {
		var mode string
		var passes uint
		if _, err := fmt.Sscanln(commands.Text(), &mode, &passes); err != nil || modes[mode] == nil {
			return fmt.Errorf("command %q: want decide, json or quantity, then a number of passes", commands.Text())
		}
		pass, accepted := modes[mode], 0
		began := time.Now()
		for range passes {
			accepted += pass()
		}
		if _, err := fmt.Fprintln(out, time.Since(began).Nanoseconds(), accepted); err != nil {
			return err
		}
	}
	return commands.Err()
}

func readWorkload(path string) (*workload, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Objects    []object `json:"objects"`
		Requests   []string `json:"requests"`
		Quantities []string `json:"quantities"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	w := &workload{quantities: file.Quantities}
	for i, text := range file.Requests {
		if err := w.addRequest([]byte(text)); err != nil {
			return nil, fmt.Errorf("requests[%d]: %w", i, err)
		}
	}
	w.cluster, err = load(file.Objects)
	return w, err
}

func (w *workload) addRequest(text []byte) error {
	var r request
	if err := json.Unmarshal(text, &r); err != nil {
		return err
	}
	start, err := r.asStart()
	if err != nil {
		return err
	}
	w.texts, w.starts = append(w.texts, text), append(w.starts, start)
	return nil
}

func (w *workload) decidePass() (accepted int) {
	for _, start := range w.starts {
		var err error
		if lastDecision, err = w.cluster.start(start); err == nil {
			accepted++
		}
	}
	return accepted
}

func (w *workload) jsonPass() (accepted int) {
	for _, text := range w.texts {
		var r request
		err := json.Unmarshal(text, &r)
		if err != nil {
			continue
		}
		answer, ok := answerStart(w.cluster, &r)
		if lastAnswer, err = json.Marshal(answer); ok && err == nil {
			accepted++
		}
	}
	return accepted
}

func (w *workload) quantityPass() (accepted int) {
	for _, text := range w.quantities {
		var err error
		if lastQuantity, err = resource.ParseQuantity(text); err == nil {
			accepted++
		}
	}
	return accepted
}
