//go:build !unix

package main

import "os"

// peakBytes returns zero, because this system does not report it for a finished process.
func peakBytes(*os.ProcessState) int64 { return 0 }
