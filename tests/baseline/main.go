// Baseline decides private-server starts the way a plain Go operator would.
// It shares no code with the Rust core, so it serves both as a second opinion
// on the answers and as the peer in benchmarks.
//
//	baseline eval                  JSON Lines in, one answer a line out
//	baseline bench WORKLOAD.json   "MODE PASSES" in, "NANOSECONDS ACCEPTED" out
package main

import (
	"fmt"
	"os"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "eval":
		err = eval(os.Stdin, os.Stdout)
	case len(args) == 2 && args[0] == "bench":
		err = bench(args[1], os.Stdin, os.Stdout)
	default:
		fmt.Fprintln(os.Stderr, "usage: baseline eval | baseline bench WORKLOAD.json")
		os.Exit(2)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "baseline:", err)
		os.Exit(2)
	}
}
