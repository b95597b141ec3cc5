package hip

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"github.com/lockstep/lockstep/gpu/runtime"
	"github.com/lockstep/lockstep/gpu/runtime/forward"
	"github.com/lockstep/lockstep/internal/printable"
)

type (
	addr   = runtime.Addr
	handle = runtime.Handle
	// A value is a result that is not a hipError_t of the call's own.
	value uint64
)

// A thread is the state that HIP keeps for each thread of the program.
type thread struct {
	*runtime.Thread
	channel *forward.Channel
	// old says that the program was built for HIP 5.
	old bool
	// perThread says that, in this call, stream 0 is the thread's own.
	perThread      bool
	last, previous code
	// texts has the strings that the program has been given.
	texts   map[string]addr
	pending []request
}

func serve(t *runtime.Thread, channel *forward.Channel, old bool) error {
	h := &thread{Thread: t, channel: channel, old: old, texts: map[string]addr{}}
	for {
		name, args, err := channel.Next()
		if err != nil {
			return err
		}
		var result value
		if failure := t.Do(func() { result, err = h.call(name, args) }); failure != nil || err != nil {
			return cmp.Or(failure, err)
		}
		channel.Return(uint64(result))
	}
}

// call returns an error only if the program cannot go on.
func (t *thread) call(name string, args []byte) (value, error) {
	var c call
	if c, t.perThread = find(name); !c.early {
		if err := t.Open(); err != nil {
			return 0, err
		}
	}
	if c.handler == nil {
		t.Warn(printable.Fit(plainName(name), 80) + " is not implemented, and returns hipErrorNotSupported")
		return t.conclude(name, errNotSupported), nil
	}
	result, err := forward.Invoke(c.handler, t, args)
	if v, isValue := result.(value); isValue || err != nil {
		return v, err
	}
	refusal, _ := result.(error)
	return t.conclude(name, refusal), nil
}

// conclude records a call's error, and tells the user what its code cannot.
func (t *thread) conclude(name string, err error) value {
	t.previous = codeOf(err)
	if t.previous != success && t.previous != errNotReady {
		t.last = t.previous
	}
	if refusal, ok := errors.AsType[*runtime.Refusal](err); ok && !t.Failed() {
		t.Warn(fmt.Sprintf("%s returns %s: %v", plainName(name), t.previous.describe().name, refusal))
	}
	return value(t.previous)
}

// unsupported refuses one use of a call, by name.
func unsupported(what string) error {
	return &runtime.Refusal{Reason: errNotSupported, Cause: errors.New(what + " is not implemented")}
}

// require refuses an invalid argument.
func require(valid bool) error {
	if !valid {
		return errValue
	}
	return nil
}

func bytesOf[T any](v *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v)) }

// An out is a pointer to where the program wants a T, which has C's layout.
type out[T any] addr

// set stores v, unless there is an error or the pointer is null.
func (o out[T]) set(t *thread, v T, errs ...error) error {
	err := cmp.Or(require(o != 0), cmp.Or(errs...))
	if err == nil {
		t.channel.Write(addr(o), bytesOf(&v))
	}
	return err
}

// offer stores v if the program wants it.
func (o out[T]) offer(t *thread, v T) { _ = o.set(t, v) }

// make stores what f returns. F is not called if there is nowhere to store it.
func (o out[T]) make(t *thread, f func() (T, error)) error {
	if o == 0 {
		return errValue
	}
	v, err := f()
	return cmp.Or(o.set(t, v), err)
}

// An in is a pointer to a T of the program's.
type in[T any] addr

func (i in[T]) get(t *thread) (v T, err error) {
	if i != 0 {
		t.channel.Read(addr(i), bytesOf(&v))
	}
	return v, require(i != 0)
}

// A cString points to a string of the program's.
type cString addr

func (s cString) get(t *thread) (string, error) {
	if s == 0 {
		return "", errValue
	}
	return t.channel.ReadString(addr(s)), nil
}

// text returns a string that lasts as long as the program.
func (t *thread) text(s string) value {
	if t.texts[s] == 0 {
		t.texts[s] = t.channel.Keep(s)
	}
	return value(t.texts[s])
}

// putString stores as much of s as fits in size bytes.
func (t *thread) putString(at addr, size int32, s string, err error) error {
	if err = cmp.Or(err, require(at != 0 && size > 0)); err == nil {
		t.channel.Write(at, append([]byte(s[:min(len(s), int(size)-1)]), 0))
	}
	return err
}

// bit is a C truth value.
func bit(b bool) int32 {
	if b {
		return 1
	}
	return 0
}
