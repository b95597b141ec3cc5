package hip

import (
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"
)

// A call is one or more C functions that do the same.
type call struct {
	names string
	// handler takes the C function's parameters, or as many as it needs. It returns
	// an error, which becomes the hipError_t, or a value.
	handler any
	// early says that it needs no GPU, so that the program's code can decide which to build.
	early bool
	// local is a definition in C, for a call that never leaves the program.
	local string
}

type section struct {
	title string
	calls []call
}

// sections is the table of calls, from which the forwarder is generated.
func sections() []section {
	return []section{
		{"Registration, which the compiler calls", []call{
			{names: "__hipRegisterFatBinary", handler: (*thread).registerFatBinary, early: true},
			{names: "__hipUnregisterFatBinary", handler: (*thread).unregisterFatBinary, early: true},
			{names: "__hipRegisterFunction", handler: (*thread).registerFunction, early: true},
			{names: "__hipRegisterVar", handler: (*thread).registerVariable, early: true},
			{names: "__hipRegisterManagedVar", handler: (*thread).registerManaged},
			{names: "__hipRegisterTexture __hipRegisterSurface", handler: (*thread).registerImage, early: true},
		}},
		{"Errors", []call{
			{names: "hipGetLastError", handler: (*thread).lastError},
			{names: "hipPeekAtLastError", handler: (*thread).peekAtLastError},
			{names: "hipExtGetLastError", handler: (*thread).previousResult},
			{names: "hipGetErrorName", handler: (*thread).errorName},
			{names: "hipGetErrorString", handler: (*thread).errorString},
			{names: "hipDrvGetErrorName", handler: (*thread).driverErrorName},
			{names: "hipDrvGetErrorString", handler: (*thread).driverErrorString},
		}},
		{"Devices", []call{
			{names: "hipInit", handler: (*thread).initialise},
			{names: "hipRuntimeGetVersion hipDriverGetVersion", handler: (*thread).runtimeVersion},
			{names: "hipGetDeviceCount", handler: (*thread).deviceCount},
			{names: "hipGetDevice hipCtxGetDevice", handler: (*thread).getDevice},
			{names: "hipSetDevice", handler: (*thread).setDevice},
			{names: "hipDeviceGet", handler: (*thread).deviceByOrdinal},
			{names: "hipChooseDevice hipChooseDeviceR0000 hipChooseDeviceR0600", handler: (*thread).chooseDevice},
			{names: "hipGetDeviceProperties hipGetDevicePropertiesR0000", handler: (*thread).getOldProperties},
			{names: "hipGetDevicePropertiesR0600", handler: (*thread).getProperties},
			{names: "hipDeviceGetAttribute", handler: (*thread).getAttribute},
			{names: "hipDeviceGetName", handler: (*thread).deviceName},
			{names: "hipDeviceGetUuid", handler: (*thread).deviceUUID},
			{names: "hipDeviceTotalMem", handler: (*thread).deviceMemory},
			{names: "hipDeviceComputeCapability", handler: (*thread).computeCapability},
			{names: "hipDeviceGetPCIBusId", handler: (*thread).deviceBusID},
			{names: "hipDeviceGetByPCIBusId", handler: (*thread).deviceByBusID},
			{names: "hipDeviceSynchronize", handler: (*thread).deviceSynchronize},
			{names: "hipDeviceReset", handler: (*thread).deviceReset},
			{names: "hipSetDeviceFlags", handler: (*thread).setDeviceFlags},
			{names: "hipGetDeviceFlags", handler: (*thread).getDeviceFlags},
			{names: "hipDeviceSetLimit", handler: (*thread).setLimit},
			{names: "hipDeviceGetLimit", handler: (*thread).getLimit},
			{names: "hipDeviceSetCacheConfig", handler: (*thread).setCacheConfig},
			{names: "hipDeviceGetCacheConfig", handler: (*thread).getCacheConfig},
			{names: "hipDeviceSetSharedMemConfig", handler: (*thread).setSharedConfig},
			{names: "hipDeviceGetSharedMemConfig", handler: (*thread).getSharedConfig},
			{names: "hipDeviceCanAccessPeer", handler: (*thread).canAccessPeer},
			{names: "hipDeviceEnablePeerAccess", handler: (*thread).enablePeerAccess},
			{names: "hipDeviceDisablePeerAccess", handler: (*thread).disablePeerAccess},
		}},
		{"Contexts", []call{
			{names: "hipCtxCreate", handler: (*thread).createContext},
			{names: "hipCtxDestroy", handler: (*thread).destroyContext},
			{names: "hipCtxSetCurrent", handler: (*thread).setContext},
			{names: "hipCtxGetCurrent", handler: (*thread).getContext},
			{names: "hipDevicePrimaryCtxRetain", handler: (*thread).retainContext},
			{names: "hipDevicePrimaryCtxRelease", handler: (*thread).releaseContext},
		}},
		{"Memory", []call{
			{names: "hipMalloc", handler: (*thread).malloc},
			{names: "hipExtMallocWithFlags", handler: (*thread).mallocWithFlags},
			{names: "hipMallocAsync", handler: (*thread).mallocAsync},
			{names: "hipMallocPitch", handler: (*thread).mallocPitch},
			{names: "hipMemAllocPitch", handler: (*thread).allocPitch},
			{names: "hipMalloc3D", handler: (*thread).malloc3D},
			{names: "hipHostMalloc hipHostAlloc", handler: (*thread).hostMalloc},
			{names: "hipMallocHost hipMemAllocHost", handler: (*thread).mallocHost},
			{names: "hipMallocManaged", handler: (*thread).mallocManaged},
			{names: "hipFree", handler: (*thread).free},
			{names: "hipHostFree hipFreeHost", handler: (*thread).hostFree},
			{names: "hipFreeAsync", handler: (*thread).freeAsync},
			{names: "hipHostRegister", handler: (*thread).hostRegister},
			{names: "hipHostUnregister", handler: (*thread).hostUnregister},
			{names: "hipHostGetDevicePointer", handler: (*thread).devicePointer},
			{names: "hipHostGetFlags", handler: (*thread).hostFlags},
			{names: "hipMemGetInfo", handler: (*thread).memoryInfo},
			{names: "hipMemPtrGetInfo", handler: (*thread).allocationSize},
			{names: "hipMemGetAddressRange", handler: (*thread).addressRange},
			{names: "hipPointerGetAttributes", handler: (*thread).getPointerAttributes},
			{names: "hipPointerGetAttribute", handler: (*thread).getPointerAttribute},
			{names: "hipMemPrefetchAsync", handler: (*thread).prefetch},
			{names: "hipMemAdvise", handler: (*thread).advise},
			{names: "hipStreamAttachMemAsync", handler: (*thread).attach},
			{names: "hipGetSymbolAddress", handler: (*thread).symbolAddress},
			{names: "hipGetSymbolSize", handler: (*thread).symbolSize},
		}},
		{"Copies", []call{
			{names: "hipMemcpy", handler: (*thread).memcpy},
			{names: "hipMemcpyAsync", handler: (*thread).memcpyAsync},
			{names: "hipMemcpyWithStream", handler: (*thread).memcpyWithStream},
			{names: "hipMemcpyHtoD hipMemcpyDtoH hipMemcpyDtoD", handler: (*thread).memcpyDirected},
			{names: "hipMemcpyHtoDAsync hipMemcpyDtoHAsync hipMemcpyDtoDAsync", handler: (*thread).memcpyDirectedAsync},
			{names: "hipMemcpyPeer", handler: (*thread).memcpyPeer},
			{names: "hipMemcpyPeerAsync", handler: (*thread).memcpyPeerAsync},
			{names: "hipMemcpy2D", handler: (*thread).memcpy2D},
			{names: "hipMemcpy2DAsync", handler: (*thread).memcpy2DAsync},
			{names: "hipMemcpyParam2D hipDrvMemcpy2DUnaligned", handler: (*thread).memcpyParam2D},
			{names: "hipMemcpyParam2DAsync", handler: (*thread).memcpyParam2DAsync},
			{names: "hipMemcpy3D", handler: (*thread).memcpy3D},
			{names: "hipMemcpy3DAsync", handler: (*thread).memcpy3DAsync},
			{names: "hipMemcpyToSymbol", handler: (*thread).toSymbol},
			{names: "hipMemcpyToSymbolAsync", handler: (*thread).toSymbolAsync},
			{names: "hipMemcpyFromSymbol", handler: (*thread).fromSymbol},
			{names: "hipMemcpyFromSymbolAsync", handler: (*thread).fromSymbolAsync},
			{names: "hipMemset hipMemsetD8", handler: memset[uint8]},
			{names: "hipMemsetD16", handler: memset[uint16]},
			{names: "hipMemsetD32", handler: memset[uint32]},
			{names: "hipMemsetAsync hipMemsetD8Async", handler: memsetAsync[uint8]},
			{names: "hipMemsetD16Async", handler: memsetAsync[uint16]},
			{names: "hipMemsetD32Async", handler: memsetAsync[uint32]},
			{names: "hipMemset2D", handler: (*thread).memset2D},
			{names: "hipMemset2DAsync", handler: (*thread).memset2DAsync},
			{names: "hipMemset3D", handler: (*thread).memset3D},
			{names: "hipMemset3DAsync", handler: (*thread).memset3DAsync},
		}},
		{"Streams and events", []call{
			{names: "hipStreamCreate", handler: (*thread).createStream},
			{names: "hipStreamCreateWithFlags", handler: (*thread).createStreamWithFlags},
			{names: "hipStreamCreateWithPriority", handler: (*thread).createStreamWithPriority},
			{names: "hipDeviceGetStreamPriorityRange", handler: (*thread).priorityRange},
			{names: "hipStreamDestroy", handler: (*thread).destroyStream},
			{names: "hipStreamSynchronize", handler: (*thread).synchronizeStream},
			{names: "hipStreamQuery", handler: (*thread).queryStream},
			{names: "hipStreamGetFlags", handler: (*thread).streamFlags},
			{names: "hipStreamGetPriority", handler: (*thread).streamPriority},
			{names: "hipStreamGetDevice", handler: (*thread).streamDevice},
			{names: "hipGetStreamDeviceId", handler: (*thread).streamDeviceID},
			{names: "hipStreamIsCapturing hipStreamGetCaptureInfo hipStreamGetCaptureInfo_v2", handler: (*thread).isCapturing},
			{names: "hipStreamWaitEvent", handler: (*thread).streamWaitEvent},
			{names: "hipStreamAddCallback", handler: (*thread).addCallback},
			{names: "hipLaunchHostFunc", handler: (*thread).launchHostFunction},
			{names: "hipEventCreate", handler: (*thread).createEvent},
			{names: "hipEventCreateWithFlags", handler: (*thread).createEventWithFlags},
			{names: "hipEventDestroy", handler: (*thread).destroyEvent},
			{names: "hipEventRecord", handler: (*thread).recordEvent},
			{names: "hipEventSynchronize", handler: (*thread).synchronizeEvent},
			{names: "hipEventQuery", handler: (*thread).queryEvent},
			{names: "hipEventElapsedTime", handler: (*thread).elapsedTime},
		}},
		{"Modules and kernels", []call{
			{names: "hipModuleLoad", handler: (*thread).loadModule},
			{names: "hipModuleLoadData hipModuleLoadDataEx", handler: (*thread).loadModuleData},
			{names: "hipModuleUnload", handler: (*thread).unloadModule},
			{names: "hipModuleGetFunction", handler: (*thread).moduleFunction},
			{names: "hipModuleGetGlobal", handler: (*thread).moduleGlobal},
			{names: "hipGetFuncBySymbol", handler: (*thread).functionBySymbol},
			{names: "hipKernelNameRef", handler: kernelName[function]},
			{names: "hipKernelNameRefByPtr", handler: kernelName[stub]},
			{names: "hipFuncGetAttributes", handler: (*thread).getFunctionAttributes},
			{names: "hipFuncGetAttribute", handler: (*thread).getFunctionAttribute},
			{names: "hipFuncSetAttribute", handler: (*thread).setFunctionAttribute},
			{names: "hipFuncSetCacheConfig", handler: (*thread).setFunctionCacheConfig},
			{names: "hipFuncSetSharedMemConfig", handler: (*thread).setFunctionSharedConfig},
			{names: "hipOccupancyMaxActiveBlocksPerMultiprocessor hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", handler: residentBlocks[stub]},
			{names: "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", handler: residentBlocks[function]},
			{names: "hipOccupancyMaxPotentialBlockSize", handler: bestBlock[stub]},
			{names: "hipModuleOccupancyMaxPotentialBlockSize hipModuleOccupancyMaxPotentialBlockSizeWithFlags", handler: bestBlock[function]},
		}},
		{"Launches", []call{
			{names: "hipLaunchKernel", handler: (*thread).launchKernel},
			{names: "hipExtLaunchKernel", handler: (*thread).launchBetween},
			{names: "hipLaunchCooperativeKernel", handler: (*thread).launchCooperative},
			{names: "hipModuleLaunchKernel", handler: (*thread).launchFunction},
			{names: "hipModuleLaunchCooperativeKernel", handler: (*thread).launchFunctionCooperative},
			{names: "hipExtModuleLaunchKernel hipHccModuleLaunchKernel", handler: (*thread).launchThreads},
			{names: "hipConfigureCall", handler: (*thread).configureCall},
			{names: "hipSetupArgument", handler: (*thread).setupArgument},
			{names: "hipLaunchByPtr", handler: (*thread).launchConfigured},
			{names: "__hipPushCallConfiguration", local: `int __hipPushCallConfiguration(dim3 grid, dim3 block, u64 shared, u64 stream) {
				return push_configuration((struct configuration){grid, block, shared, stream}); }`},
			{names: "__hipPopCallConfiguration", local: `int __hipPopCallConfiguration(dim3 *grid, dim3 *block, u64 *shared, u64 *stream) {
				return pop_configuration(grid, block, shared, stream); }`},
		}},
		{"Conversions on the host", []call{
			{names: "hipCreateChannelDesc", local: `struct format { int x, y, z, w, kind; } hipCreateChannelDesc(int x, int y, int z, int w, int kind) {
				return (struct format){x, y, z, w, kind}; }`},
			{names: "__gnu_h2f_ieee", local: `__attribute__((target("f16c"))) float __gnu_h2f_ieee(u16 h) { return __builtin_bit_cast(_Float16, h); }`},
			{names: "__gnu_f2h_ieee", local: `__attribute__((target("f16c"))) u16 __gnu_f2h_ieee(float f) { return __builtin_bit_cast(u16, (_Float16)f); }`},
		}},
	}
}

var (
	indexOnce sync.Once
	index     map[string]call
)

// find returns the call that a symbol names, which is empty if there is none.
// Programs built for per-thread default streams use names with a suffix.
func find(symbol string) (c call, perThread bool) {
	indexOnce.Do(func() {
		index = map[string]call{}
		for _, s := range sections() {
			for _, c := range s.calls {
				for name := range strings.FieldsSeq(c.names) {
					index[name] = c
				}
			}
		}
	})
	name, perThread := strings.CutSuffix(plainName(symbol), "_spt")
	return index[name], perThread
}

// plainName undoes the mangling of the few functions that have C++ linkage.
func plainName(symbol string) string {
	const longest = 200
	if !strings.HasPrefix(symbol, "_Z") || len(symbol) > longest {
		return symbol
	}
	return demangle.Filter(symbol, demangle.NoParams, demangle.MaxLength(8))
}
