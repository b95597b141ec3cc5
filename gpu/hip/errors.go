package hip

import (
	"errors"
	"slices"

	"github.com/lockstep/lockstep/gpu/runtime"
)

// A code is a hipError_t.
type code int32

// The codes that calls return of their own accord.
const (
	success                 code = 0
	errValue                code = 1
	errConfiguration        code = 9
	errSymbol               code = 13
	errDirection            code = 21
	errMissingConfiguration code = 52
	errDevice               code = 101
	errImage                code = 200
	errContext              code = 201
	errUnsupportedLimit     code = 215
	errFileNotFound         code = 301
	errHandle               code = 400
	errNotReady             code = 600
	errPeerAlreadyEnabled   code = 704
	errPeerNotEnabled       code = 705
	errNotSupported         code = 801
	errUnknown              code = 999
)

func (c code) Error() string { return c.describe().text }

var codes = map[runtime.Error]code{
	runtime.ErrValue: errValue, runtime.ErrMemory: 2, runtime.ErrConfiguration: errConfiguration, runtime.ErrPitch: 12,
	runtime.ErrSymbol: errSymbol, runtime.ErrFunction: 98, runtime.ErrDevice: errDevice, runtime.ErrImage: errImage,
	runtime.ErrTarget: 209, runtime.ErrHandle: errHandle, runtime.ErrNotFound: 500, runtime.ErrNotReady: errNotReady,
	runtime.ErrAlreadyRegistered: 712, runtime.ErrNotRegistered: 713, runtime.ErrTooLarge: 720,
}

func codeOf(err error) code {
	if c, ok := errors.AsType[code](err); ok || err == nil {
		return c
	}
	if reason, ok := errors.AsType[runtime.Error](err); ok {
		return codes[reason]
	}
	return errUnknown
}

type description struct {
	code       code
	name, text string
}

func (c code) describe() description {
	i := slices.IndexFunc(descriptions, func(d description) bool { return d.code == c })
	if i < 0 {
		return errUnknown.describe()
	}
	return descriptions[i]
}

func (t *thread) lastError() value {
	last := t.last
	t.last = success
	return value(last)
}

func (t *thread) peekAtLastError() value { return value(t.last) }

// previousResult is the result of the call before, even if that succeeded.
func (t *thread) previousResult() value {
	previous := t.previous
	t.previous = success
	return value(previous)
}

func (t *thread) errorName(c code) value   { return t.text(c.describe().name) }
func (t *thread) errorString(c code) value { return t.text(c.describe().text) }

func (t *thread) driverErrorName(c code, name out[value]) error {
	return name.set(t, t.errorName(c), require(c.describe().code == c))
}

func (t *thread) driverErrorString(c code, text out[value]) error {
	return text.set(t, t.errorString(c), require(c.describe().code == c))
}

// descriptions has the names and strings that programs print and compare.
var descriptions = []description{
	{0, "hipSuccess", "no error"},
	{1, "hipErrorInvalidValue", "invalid argument"},
	{2, "hipErrorOutOfMemory", "out of memory"},
	{3, "hipErrorNotInitialized", "initialization error"},
	{4, "hipErrorDeinitialized", "driver shutting down"},
	{5, "hipErrorProfilerDisabled", "profiler disabled while using external profiling tool"},
	{6, "hipErrorProfilerNotInitialized", "profiler is not initialized"},
	{7, "hipErrorProfilerAlreadyStarted", "profiler already started"},
	{8, "hipErrorProfilerAlreadyStopped", "profiler already stopped"},
	{9, "hipErrorInvalidConfiguration", "invalid configuration argument"},
	{12, "hipErrorInvalidPitchValue", "invalid pitch argument"},
	{13, "hipErrorInvalidSymbol", "invalid device symbol"},
	{17, "hipErrorInvalidDevicePointer", "invalid device pointer"},
	{21, "hipErrorInvalidMemcpyDirection", "invalid copy direction for memcpy"},
	{35, "hipErrorInsufficientDriver", "driver version is insufficient for runtime version"},
	{52, "hipErrorMissingConfiguration", "__global__ function call is not configured"},
	{53, "hipErrorPriorLaunchFailure", "unspecified launch failure in prior launch"},
	{98, "hipErrorInvalidDeviceFunction", "invalid device function"},
	{100, "hipErrorNoDevice", "no ROCm-capable device is detected"},
	{101, "hipErrorInvalidDevice", "invalid device ordinal"},
	{200, "hipErrorInvalidImage", "device kernel image is invalid"},
	{201, "hipErrorInvalidContext", "invalid device context"},
	{202, "hipErrorContextAlreadyCurrent", "context is already current context"},
	{205, "hipErrorMapFailed", "mapping of buffer object failed"},
	{206, "hipErrorUnmapFailed", "unmapping of buffer object failed"},
	{207, "hipErrorArrayIsMapped", "array is mapped"},
	{208, "hipErrorAlreadyMapped", "resource already mapped"},
	{209, "hipErrorNoBinaryForGpu", "no kernel image is available for execution on the device"},
	{210, "hipErrorAlreadyAcquired", "resource already acquired"},
	{211, "hipErrorNotMapped", "resource not mapped"},
	{212, "hipErrorNotMappedAsArray", "resource not mapped as array"},
	{213, "hipErrorNotMappedAsPointer", "resource not mapped as pointer"},
	{214, "hipErrorECCNotCorrectable", "uncorrectable ECC error encountered"},
	{215, "hipErrorUnsupportedLimit", "limit is not supported on this architecture"},
	{216, "hipErrorContextAlreadyInUse", "exclusive-thread device already in use by a different thread"},
	{217, "hipErrorPeerAccessUnsupported", "peer access is not supported between these two devices"},
	{218, "hipErrorInvalidKernelFile", "invalid kernel file"},
	{219, "hipErrorInvalidGraphicsContext", "invalid OpenGL or DirectX context"},
	{300, "hipErrorInvalidSource", "device kernel image is invalid"},
	{301, "hipErrorFileNotFound", "file not found"},
	{302, "hipErrorSharedObjectSymbolNotFound", "shared object symbol not found"},
	{303, "hipErrorSharedObjectInitFailed", "shared object initialization failed"},
	{304, "hipErrorOperatingSystem", "OS call failed or operation not supported on this OS"},
	{400, "hipErrorInvalidHandle", "invalid resource handle"},
	{401, "hipErrorIllegalState", "the operation cannot be performed in the present state"},
	{500, "hipErrorNotFound", "named symbol not found"},
	{600, "hipErrorNotReady", "device not ready"},
	{700, "hipErrorIllegalAddress", "an illegal memory access was encountered"},
	{701, "hipErrorLaunchOutOfResources", "too many resources requested for launch"},
	{702, "hipErrorLaunchTimeOut", "the launch timed out and was terminated"},
	{704, "hipErrorPeerAccessAlreadyEnabled", "peer access is already enabled"},
	{705, "hipErrorPeerAccessNotEnabled", "peer access has not been enabled"},
	{708, "hipErrorSetOnActiveProcess", "cannot set while device is active in this process"},
	{709, "hipErrorContextIsDestroyed", "context is destroyed"},
	{710, "hipErrorAssert", "device-side assert triggered"},
	{712, "hipErrorHostMemoryAlreadyRegistered", "part or all of the requested memory range is already mapped"},
	{713, "hipErrorHostMemoryNotRegistered", "pointer does not correspond to a registered memory region"},
	{719, "hipErrorLaunchFailure", "unspecified launch failure"},
	{720, "hipErrorCooperativeLaunchTooLarge", "too many blocks in cooperative launch"},
	{801, "hipErrorNotSupported", "operation not supported"},
	{900, "hipErrorStreamCaptureUnsupported", "operation not permitted when stream is capturing"},
	{901, "hipErrorStreamCaptureInvalidated", "operation failed due to a previous error during capture"},
	{902, "hipErrorStreamCaptureMerge", "operation would result in a merge of separate capture sequences"},
	{903, "hipErrorStreamCaptureUnmatched", "capture was not ended in the same stream as it began"},
	{904, "hipErrorStreamCaptureUnjoined", "capturing stream has unjoined work"},
	{905, "hipErrorStreamCaptureIsolation", "dependency created on uncaptured work in another stream"},
	{906, "hipErrorStreamCaptureImplicit", "operation would make the legacy stream depend on a capturing blocking stream"},
	{907, "hipErrorCapturedEvent", "operation not permitted on an event last recorded in a capturing stream"},
	{908, "hipErrorStreamCaptureWrongThread", "attempt to terminate a thread-local capture sequence from another thread"},
	{910, "hipErrorGraphExecUpdateFailure", "the graph update was not performed because it included changes which violated constraints specific to instantiated graph update"},
	{999, "hipErrorUnknown", "unknown error"},
	{1052, "hipErrorRuntimeMemory", "runtime memory call returned error"},
	{1053, "hipErrorRuntimeOther", "runtime call other than memory returned error"},
	{1054, "hipErrorTbd", "unknown error"},
}
