//go:build !(linux && amd64)

package sweep

// watch calls run. Only Linux tells what it opens.
func (o *opened) watch(run func()) {
	o.missed = true
	run()
}
