package amd

import (
	"github.com/lockstep/lockstep/isa/amd/codeobject"
	"github.com/lockstep/lockstep/isa/amd/hostcall"
	"github.com/lockstep/lockstep/mem/space"
)

// services is what a launch has of the host, for printf, assert and malloc.
type services struct {
	// The addresses are null unless the kernel takes them as hidden arguments.
	calls, heap, log space.Addr
	// writing is set from a launch's first commit to its release, if it has a log.
	writing bool
}

// SetHost has the module's later launches served by host. Without one, a kernel
// that prints or allocates faults on a null pointer.
func (m *Module) SetHost(host *hostcall.Host) { m.host = host }

// servicesFor has the host prepare what a kernel asks for.
func (m *Module) servicesFor(kernel *codeobject.Kernel) (s services, err error) {
	if m.host == nil {
		return s, nil
	}
	for _, arg := range kernel.Args {
		switch arg.Kind {
		case "hidden_hostcall_buffer":
			s.calls, err = m.host.Buffer()
		case "hidden_heap_v1":
			s.heap, err = m.host.Heap()
		case "hidden_printf_buffer":
			if m.log == 0 {
				m.log, err = m.host.NewLog(m.object.PrintfFormats)
			}
			s.log = m.log
		}
		if err != nil {
			return s, err
		}
	}
	return s, nil
}

// Serve implements [isa.Server].
func (l *Launch) Serve() (changed bool) {
	if l.services.log != 0 && !l.services.writing {
		l.services.writing = true
		l.module.host.BeginWriter()
	}
	return l.services.calls != 0 && l.module.host.Serve()
}

func (l *Launch) endServices() {
	if l.services.writing {
		l.services.writing = false
		l.module.host.EndWriter()
	}
}
