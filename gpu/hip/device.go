package hip

import (
	"cmp"
	"math"
)

// The keys of the settings that programs can read back. None changes what is simulated.
const (
	flagsSetting = iota
	limitSettings
	peerSettings = limitSettings + len(defaultLimits)
)

func (t *thread) initialise(flags uint32) error { return require(flags == 0) }

// runtimeVersion is that of the release whose interface the program has.
func (t *thread) runtimeVersion(to out[int32]) error {
	if t.old {
		return to.set(t, 502_00000)
	}
	return to.set(t, 603_00000)
}

func (t *thread) deviceCount(to out[int32]) error { return to.set(t, int32(t.Devices())) }
func (t *thread) getDevice(to out[int32]) error   { return to.set(t, int32(t.Current)) }
func (t *thread) deviceSynchronize() error        { return t.Synchronize() }
func (t *thread) deviceReset() error              { return t.Reset() }

func (t *thread) deviceByOrdinal(to out[int32], device int32) error {
	return to.set(t, device, t.CheckDevice(int(device)))
}

func (t *thread) setDevice(device int32) error {
	err := t.CheckDevice(int(device))
	if err == nil {
		t.Current = int(device)
	}
	return err
}

// chooseDevice has devices that are all alike to choose from.
func (t *thread) chooseDevice(to out[int32], wanted addr) error {
	return to.set(t, 0, require(wanted != 0))
}

func (t *thread) setDeviceFlags(flags uint32) error {
	const known = 0x1f
	if flags&^known != 0 {
		return errValue
	}
	t.Settings()[flagsSetting] = uint64(flags)
	return nil
}

func (t *thread) getDeviceFlags(to out[uint32]) error {
	return to.set(t, uint32(t.Settings()[flagsSetting]))
}

// defaultLimits is indexed by hipLimit_t.
var defaultLimits = [...]uint64{1 << 10, 1 << 20, 8 << 20}

func (t *thread) getLimit(to out[uint64], limit uint32) error {
	if int(limit) >= len(defaultLimits) {
		return errUnsupportedLimit
	}
	return to.set(t, cmp.Or(t.Settings()[limitSettings+int(limit)], defaultLimits[limit]))
}

// setLimit only records the limit: stacks grow to the hardware's limit and
// printing has none.
func (t *thread) setLimit(limit uint32, size uint64) error {
	if int(limit) >= len(defaultLimits) {
		return errUnsupportedLimit
	}
	t.Settings()[limitSettings+int(limit)] = size
	return nil
}

// The caches and banks of AMD's GPUs cannot be configured, so preferences are only checked.
func (t *thread) setCacheConfig(config uint32) error   { return require(config <= 3) }
func (t *thread) getCacheConfig(to out[uint32]) error  { return to.set(t, 0) }
func (t *thread) setSharedConfig(config uint32) error  { return require(config <= 2) }
func (t *thread) getSharedConfig(to out[uint32]) error { return to.set(t, 1) }

// Partitions share one address space, so each can reach the others.
func (t *thread) canAccessPeer(to out[int32], device, peer int32) error {
	return to.set(t, bit(device != peer), t.CheckDevice(int(device)), t.CheckDevice(int(peer)))
}

func (t *thread) setPeerAccess(peer int32, state uint64, already code) error {
	settings, key := t.Settings(), peerSettings+int(peer)
	switch {
	case t.CheckDevice(int(peer)) != nil || int(peer) == t.Current:
		return errDevice
	case settings[key] == state:
		return already
	}
	settings[key] = state
	return nil
}

func (t *thread) enablePeerAccess(peer int32, flags uint32) error {
	if flags != 0 {
		return errValue
	}
	return t.setPeerAccess(peer, 1, errPeerAlreadyEnabled)
}

func (t *thread) disablePeerAccess(peer int32) error {
	return t.setPeerAccess(peer, 0, errPeerNotEnabled)
}

// A context is only another name for a device. That of device 0 is firstContext.
const firstContext handle = 0x100

func deviceOf(context handle) int32 { return int32(min(context-firstContext, math.MaxInt32)) }

func (t *thread) retainContext(to out[handle], device int32) error {
	return to.set(t, firstContext+handle(device), t.CheckDevice(int(device)))
}

func (t *thread) createContext(to out[handle], _ uint32, device int32) error {
	return cmp.Or(t.retainContext(to, device), t.setDevice(device))
}

func (t *thread) releaseContext(device int32) error { return t.CheckDevice(int(device)) }
func (t *thread) getContext(to out[handle]) error   { return t.retainContext(to, int32(t.Current)) }

func (t *thread) destroyContext(context handle) error {
	return require(t.CheckDevice(int(deviceOf(context))) == nil)
}

func (t *thread) setContext(context handle) error {
	if context != 0 && t.setDevice(deviceOf(context)) != nil {
		return errContext
	}
	return nil
}
