package main

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestQuantityGuards(t *testing.T) {
	const refused = ""
	for text, want := range map[string]string{
		"+5Gi":                          "5Gi",
		"Gi":                            refused,
		"8Ei":                           refused,
		"-8Ei":                          refused,
		"9007199254740991.9990234375Ki": "9223372036854775807",
		"9007199254740991.9990234376Ki": refused,
		"-9223372036854775807":          "-9223372036854775807",
		"-9223372036854775808":          refused,
		"1e4294967296":                  refused, // wraps to 1e0 in the library
		"1e-2147483647":                 "1e-9",
		"0e2147483647":                  "0",
		strings.Repeat("0", 63) + "1":   "1",
		strings.Repeat("0", 64) + "1":   refused,
	} {
		got := refused
		if q, err := parseQuantity(text); err == nil {
			got = canonical(q)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestEffectiveXms(t *testing.T) {
	xms := effectiveXms([]corev1.EnvVar{
		{Name: "_JAVA_OPTIONS", Value: `-Xms3g "-Xms1025k" -Dnote="a -Xms9g b"`},
		{Name: "JAVA_TOOL_OPTIONS", Value: "-Xms6G"},
	})
	if xms == nil || xms.flag != "-Xms1025k" || canonical(xms.smallestHeap) != "2Mi" {
		t.Errorf("got %+v, want -Xms1025k and 2Mi", xms)
	}
}
