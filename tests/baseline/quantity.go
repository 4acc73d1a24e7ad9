package main

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	maxQuantityLength = 64
	// With at most 64 digits, a non-zero number is out of range at e100 and
	// under one nano at e-100, so going further changes no answer.
	maxExponent = 100
	mebibyte    = 1 << 20
)

var (
	errTooLong  = errors.New("it has more than 64 characters")
	errNoDigit  = errors.New("its number has no digit")
	errTooLarge = errors.New("its magnitude is above 2^63-1")
)

// parseQuantity is resource.ParseQuantity, guarded against the inputs that it
// reads as zero, caps in silence or spends minutes on.
func parseQuantity(text string) (resource.Quantity, error) {
	if len(text) > maxQuantityLength {
		return resource.Quantity{}, errTooLong
	}
	number, suffix, hasDigit := splitNumber(text)
	if !hasDigit {
		return resource.Quantity{}, errNoDigit
	}
	if exponent, huge := clampExponent(suffix); huge {
		text = number + "e" + strconv.Itoa(exponent)
	}
	q, err := resource.ParseQuantity(text)
	if err != nil {
		return resource.Quantity{}, err
	}
	// The float only spares ordinary values the exact check.
	if math.Abs(q.AsApproximateFloat64()) > 9e18 && outOfRange(q, number, suffix) {
		return resource.Quantity{}, errTooLarge
	}
	return q, nil
}

// splitNumber only finds where the suffix starts; the library checks the syntax.
func splitNumber(text string) (number, suffix string, hasDigit bool) {
	for i, c := range text {
		switch {
		case '0' <= c && c <= '9':
			hasDigit = true
		case c != '.' && c != '+' && c != '-':
			return text[:i], text[i:], hasDigit
		}
	}
	return text, "", hasDigit
}

// clampExponent reports whether suffix is an exponent past maxExponent, and
// the one to use in its place.
func clampExponent(suffix string) (exponent int, huge bool) {
	if len(suffix) < len("e101") || (suffix[0] != 'e' && suffix[0] != 'E') {
		return 0, false
	}
	written, err := strconv.Atoi(suffix[1:])
	exponent = max(-maxExponent, min(written, maxExponent))
	return exponent, err == nil && exponent != written
}

func outOfRange(q resource.Quantity, number, suffix string) bool {
	if q.Format != resource.BinarySI {
		return q.CmpInt64(math.MaxInt64) > 0 || q.CmpInt64(-math.MaxInt64) < 0
	}
	// The library has already capped a binary value, so go back to the text.
	value, ok := new(big.Rat).SetString(number)
	if !ok {
		return true
	}
	unit := resource.MustParse("1" + suffix)
	return value.Abs(value).Cmp(big.NewRat(math.MaxInt64, unit.Value())) > 0
}

// canonical avoids Quantity.String, which may hand back the text it was parsed from.
func canonical(q resource.Quantity) string {
	number, suffix := q.CanonicalizeBytes(make([]byte, 0, 24))
	return string(append(number, suffix...))
}

// guardedQuantity puts the quantities in objects through parseQuantity too.
type guardedQuantity resource.Quantity

func (q *guardedQuantity) UnmarshalJSON(data []byte) error {
	parsed, err := parseQuantity(strings.Trim(string(data), `"`))
	*q = guardedQuantity(parsed)
	return err
}
