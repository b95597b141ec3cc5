//go:build !amd64

package lanes

// kernels holds the forms of each named operation.
var kernels = map[string]forms[Op]{}

// multipliers holds those of each Multiplier.
var multipliers = map[string]forms[Multiplier]{}

func hostPath() path { return portable }
