// Package backoff decides when a failed delivery is tried again.
package backoff

import (
	"math/rand"
	"time"
)

const (
	FirstDelay = 5 * time.Second
	MaxDelay   = 6 * time.Hour
)

// NextDelay doubles the ceiling with each attempt and picks a random wait below it.
func NextDelay(attempt int) time.Duration {
	ceiling := FirstDelay
	for i := 1; i < attempt && ceiling < MaxDelay; i++ {
		ceiling *= 2
	}
	return time.Duration(rand.Int63n(int64(min(ceiling, MaxDelay))))
}

// ShouldRetry reports whether a response with this status deserves another attempt.
func ShouldRetry(status int) bool {
	delivered := status >= 200 && status < 300
	return !delivered && status != 410
}
