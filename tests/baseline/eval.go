package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
)

func eval(in io.Reader, out io.Writer) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 1<<16), math.MaxInt) // one line may hold a whole fleet
	buffered := bufio.NewWriterSize(out, 1<<16)
	answers := json.NewEncoder(buffered)
	for lines.Scan() {
		if err := answers.Encode(answerLine(lines.Bytes())); err != nil {
			return err
		}
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return lines.Err()
}

func answerLine(line []byte) any {
	var r request
	if err := json.Unmarshal(line, &r); err != nil {
		return failure(err)
	}
	switch r.Op {
	case "quantity":
		return answerQuantity(&r)
	case "start":
		c, err := load(r.Objects)
		if err != nil {
			return failure(err)
		}
		answer, _ := answerStart(c, &r)
		return answer
	default:
		return failure(fmt.Errorf("unknown op %q", r.Op))
	}
}
