package main

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

var (
	// In the order the JVM applies them, so a later one wins.
	javaOptionVariables = []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"}

	// The JVM splits on white space outside quotes, then drops the quotes.
	javaOption = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
	dropQuotes = strings.NewReplacer(`"`, "", `'`, "")

	xmsFlag   = regexp.MustCompile(`^-Xms([0-9]+)([kKmMgGtT]?)$`)
	unitShift = map[string]int{"": 0, "k": 10, "m": 20, "g": 30, "t": 40}
)

// initialHeap is the -Xms that a group's members would start with.
type initialHeap struct {
	flag string
	// The JVM gets the heap rounded down to whole MiB, so the smallest heap
	// that holds the flag is its size rounded up to whole MiB.
	smallestHeap resource.Quantity
}

// effectiveXms returns nil if env sets no -Xms.
func effectiveXms(env []corev1.EnvVar) *initialHeap {
	values := make(map[string]string, len(env))
	for _, v := range env {
		values[v.Name] = v.Value
	}
	var last *initialHeap
	for _, variable := range javaOptionVariables {
		for _, option := range javaOption.FindAllString(values[variable], -1) {
			if m := xmsFlag.FindStringSubmatch(dropQuotes.Replace(option)); m != nil {
				size := resource.NewQuantity(roundedUpBytes(m[1], m[2]), resource.BinarySI)
				last = &initialHeap{flag: m[0], smallestHeap: *size}
			}
		}
	}
	return last
}

// roundedUpBytes saturates, since a size that overflows is above every heap.
func roundedUpBytes(digits, unit string) int64 {
	shift := unitShift[strings.ToLower(unit)]
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || n > (math.MaxInt64-mebibyte+1)>>shift {
		return math.MaxInt64
	}
	return (n<<shift + mebibyte - 1) / mebibyte * mebibyte
}
