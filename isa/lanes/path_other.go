//go:build !amd64

package lanes

// kernels holds the forms of each named operation.
var kernels = map[string]forms{}

func hostPath() path { return portable }
