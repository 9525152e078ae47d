/* The calls of CUDA's driver and runtime that torch and Triton make, for an H100 that is not there.
 *
 * Its memory is the CPU's, and all work is done at once, so streams and events have nothing to wait
 * for. building.py adds every other call of the two interfaces, as one that refuses.
 */
#define _GNU_SOURCE
#include <cuda.h>
#include <dlfcn.h>
#include <driver_types.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define ARENA ((size_t)256 << 30)    /* addresses, which are never used twice */
#define MOST_LIVE ((size_t)4 << 30)  /* bytes that a program may hold */
#define TOTAL_MEMORY ((size_t)79 << 30)
#define PAGE ((size_t)2 << 20)
#define MOST_SEGMENTS 65536
#define OPTIN_SHARED 232448
#define DONE(name) int done_##name(void) __asm__(#name); int done_##name(void) { return 0; }
#define GIVES(name, type, value) int name(type *out) { *out = (value); return 0; }

/* device.py sets the first three, and reads the next two. */
void (*relapse_refuse)(const char *what);
int (*relapse_find)(const char *file, const void *image, const char *name);
int (*relapse_launch)(int kernel, unsigned x, unsigned y, unsigned z, void **parameters, void *stream);
char *relapse_arena;
size_t relapse_used;

static int fault; /* as on a GPU, one that a kernel has met never goes away */

int relapse_refused(const char *what) {
  if (relapse_refuse) relapse_refuse(what);
  return cudaErrorNotSupported;
}

static int relapse_refused_unnamed(void) { return relapse_refused("a call of a later driver"); }

/* The device */

static int attribute(int which) {
  switch (which) {
    case cudaDevAttrMaxThreadsPerBlock: case cudaDevAttrMaxBlockDimX: case cudaDevAttrMaxBlockDimY: return 1024;
    case cudaDevAttrMaxBlockDimZ: return 64;
    case cudaDevAttrMaxGridDimX: return INT32_MAX;
    case cudaDevAttrMaxGridDimY: case cudaDevAttrMaxGridDimZ: return 65535;
    case cudaDevAttrMaxSharedMemoryPerBlock: return 49152;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return OPTIN_SHARED;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return 233472;
    case cudaDevAttrMaxRegistersPerBlock: case cudaDevAttrMaxRegistersPerMultiprocessor: return 65536;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return 2048;
    case cudaDevAttrMaxBlocksPerMultiprocessor: case cudaDevAttrWarpSize: return 32;
    case cudaDevAttrMultiProcessorCount: return 132;
    case cudaDevAttrClockRate: return 1980000;
    case cudaDevAttrMemoryClockRate: return 2619000;
    case cudaDevAttrGlobalMemoryBusWidth: return 5120;
    case cudaDevAttrL2CacheSize: return 50 << 20;
    case cudaDevAttrComputeCapabilityMajor: return 9;
    case cudaDevAttrUnifiedAddressing: case cudaDevAttrCooperativeLaunch: return 1;
    default: return 0;
  }
}

int cudaGetDeviceProperties(struct cudaDeviceProp *p, int device) {
  memset(p, 0, sizeof *p);
  strcpy(p->name, "NVIDIA H100 (emulated)");
  p->totalGlobalMem = TOTAL_MEMORY;
  p->major = attribute(cudaDevAttrComputeCapabilityMajor);
  p->multiProcessorCount = attribute(cudaDevAttrMultiProcessorCount);
  p->warpSize = attribute(cudaDevAttrWarpSize);
  p->maxThreadsPerBlock = attribute(cudaDevAttrMaxThreadsPerBlock);
  p->maxThreadsPerMultiProcessor = attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  p->maxBlocksPerMultiProcessor = attribute(cudaDevAttrMaxBlocksPerMultiprocessor);
  p->regsPerBlock = p->regsPerMultiprocessor = attribute(cudaDevAttrMaxRegistersPerBlock);
  p->sharedMemPerBlock = attribute(cudaDevAttrMaxSharedMemoryPerBlock);
  p->sharedMemPerBlockOptin = OPTIN_SHARED;
  p->sharedMemPerMultiprocessor = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  p->l2CacheSize = attribute(cudaDevAttrL2CacheSize);
  p->memoryBusWidth = attribute(cudaDevAttrGlobalMemoryBusWidth);
  for (int axis = 0; axis < 3; axis++) {
    p->maxThreadsDim[axis] = attribute(cudaDevAttrMaxBlockDimX + axis);
    p->maxGridSize[axis] = attribute(cudaDevAttrMaxGridDimX + axis);
  }
  return device ? cudaErrorInvalidDevice : 0;
}
int cudaGetDeviceProperties_v2(struct cudaDeviceProp *p, int device) { return cudaGetDeviceProperties(p, device); }
int cudaDeviceGetAttribute(int *out, int which, int device) { *out = attribute(which); return 0; }
int cudaSetDevice(int device) { return device ? relapse_refused("a second GPU") : 0; }
int cudaGetLastError(void) { return fault; }
int cudaPeekAtLastError(void) { return fault; }
int cudaDeviceSynchronize(void) { return fault; }
GIVES(cudaGetDeviceCount, int, 1)
GIVES(cudaGetDevice, int, 0)
GIVES(cudaDriverGetVersion, int, CUDART_VERSION)
GIVES(cudaRuntimeGetVersion, int, CUDART_VERSION)

int cudaGetDriverEntryPoint(const char *name, void **out, unsigned long long flags, int *found) {
  *out = dlsym(RTLD_DEFAULT, name);
  if (!*out) *out = (void *)relapse_refused_unnamed;
  if (found) *found = 0;
  return 0;
}
int cudaGetDriverEntryPointByVersion(const char *name, void **out, unsigned version, unsigned long long flags, int *found) {
  return cudaGetDriverEntryPoint(name, out, flags, found);
}

static const CUcontext CONTEXT = (CUcontext)&fault;
CUresult cuInit(unsigned flags) { return 0; }
CUresult cuDriverGetVersion(int *out) { *out = CUDART_VERSION; return 0; }
CUresult cuDeviceGet(CUdevice *out, int ordinal) { *out = 0; return 0; }
CUresult cuDeviceGetCount(int *out) { *out = 1; return 0; }
CUresult cuDeviceGetAttribute(int *out, CUdevice_attribute which, CUdevice d) { *out = attribute(which); return 0; }
CUresult cuDevicePrimaryCtxGetState(CUdevice d, unsigned *flags, int *active) { *flags = 0; *active = 1; return 0; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice d) { *out = CONTEXT; return 0; }
CUresult cuCtxGetCurrent(CUcontext *out) { *out = CONTEXT; return 0; }
CUresult cuCtxSetCurrent(CUcontext context) { return 0; }
CUresult cuCtxGetDevice(CUdevice *out) { *out = 0; return 0; }
CUresult cuCtxGetLimit(size_t *out, CUlimit which) { *out = 1 << 20; return 0; }
CUresult cuCtxSetLimit(CUlimit which, size_t value) { return 0; }
DONE(cuLogsRegisterCallback) DONE(cuLogsUnregisterCallback) DONE(cuLogsCurrent)
CUresult cuCtxSynchronize(void) { return fault; }
CUresult cuGetErrorString(CUresult error, const char **out) {
  *out = error == CUDA_ERROR_INVALID_VALUE     ? "invalid argument"
         : error == CUDA_ERROR_ILLEGAL_ADDRESS ? "an illegal memory access was encountered"
         : error == CUDA_ERROR_MISALIGNED_ADDRESS ? "misaligned address"
         : error == CUDA_ERROR_ASSERT          ? "device-side assert triggered"
                                               : "operation not supported by the emulated GPU";
  return 0;
}
const char *cudaGetErrorString(int error) { const char *text; cuGetErrorString(error, &text); return text; }
const char *cudaGetErrorName(int error) {
  return error == cudaErrorIllegalAddress ? "cudaErrorIllegalAddress"
         : error == cudaErrorAssert       ? "cudaErrorAssert" : "cudaErrorUnknown";
}

/* Memory */

static struct segment { char *start; size_t size; enum cudaMemoryType kind; } segments[MOST_SEGMENTS];
static size_t segment_count, live;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct segment *segment_of(const void *pointer) {
  for (struct segment *s = segments + segment_count; s-- > segments;)
    if ((char *)pointer >= s->start && (char *)pointer < s->start + s->size) return s;
  return NULL;
}

static int allocate(void **out, size_t size, enum cudaMemoryType kind) {
  size = (size + PAGE - 1) / PAGE * PAGE;
  pthread_mutex_lock(&lock);
  if (!relapse_arena) {
    char *start = mmap(NULL, ARENA + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start != MAP_FAILED) relapse_arena = start + PAGE - (uintptr_t)start % PAGE;
  }
  int fits = relapse_arena && size <= MOST_LIVE - live && relapse_used + size <= ARENA &&
             segment_count < MOST_SEGMENTS && !mprotect(relapse_arena + relapse_used, size, PROT_READ | PROT_WRITE);
  if (fits) {
    *out = relapse_arena + relapse_used;
    segments[segment_count++] = (struct segment){*out, size, kind};
    relapse_used += size;
    live += size;
  }
  pthread_mutex_unlock(&lock);
  return fits ? 0 : relapse_refused("more than 4 GiB of memory");
}

int cudaMalloc(void **out, size_t size) { return allocate(out, size, cudaMemoryTypeDevice); }
int cudaHostAlloc(void **out, size_t size, unsigned flags) { return allocate(out, size, cudaMemoryTypeHost); }
int cudaFree(void *pointer) {
  pthread_mutex_lock(&lock);
  struct segment *s = segment_of(pointer);
  if (s) {
    madvise(s->start, s->size, MADV_DONTNEED);
    live -= s->size;
    *s = segments[--segment_count];
  }
  pthread_mutex_unlock(&lock);
  return 0;
}
int cudaFreeHost(void *pointer) { return cudaFree(pointer); }
int cudaMemGetInfo(size_t *free, size_t *total) { *free = MOST_LIVE - live; *total = TOTAL_MEMORY; return 0; }
int cudaMemcpy(void *to, const void *from, size_t size) { if (!fault) memmove(to, from, size); return fault; }
int cudaMemcpyAsync(void *to, const void *from, size_t size) { return cudaMemcpy(to, from, size); }
int cudaMemset(void *to, int byte, size_t size) { memset(to, byte, size); return fault; }
int cudaMemsetAsync(void *to, int byte, size_t size) { return cudaMemset(to, byte, size); }

int cudaPointerGetAttributes(struct cudaPointerAttributes *out, const void *pointer) {
  struct segment *s = segment_of(pointer);
  *out = (struct cudaPointerAttributes){.type = s ? s->kind : cudaMemoryTypeUnregistered};
  if (s) out->devicePointer = (void *)pointer;
  if (out->type == cudaMemoryTypeHost) out->hostPointer = (void *)pointer;
  return 0;
}
CUresult cuPointerGetAttribute(void *out, CUpointer_attribute which, CUdeviceptr pointer) {
  if (which != CU_POINTER_ATTRIBUTE_DEVICE_POINTER) return relapse_refused(__func__);
  if (!segment_of((void *)pointer)) return CUDA_ERROR_INVALID_VALUE;
  *(CUdeviceptr *)out = pointer;
  return 0;
}

/* Streams and events. A stream holds its priority, and an event the time of its recording. */

int cudaDeviceGetStreamPriorityRange(int *least, int *greatest) { *least = 0; *greatest = -5; return 0; }
int cudaStreamCreateWithPriority(int **out, unsigned flags, int priority) {
  *(*out = malloc(sizeof(int))) = priority;
  return 0;
}
int cudaStreamCreateWithFlags(int **out, unsigned flags) { return cudaStreamCreateWithPriority(out, flags, 0); }
int cudaStreamCreate(int **out) { return cudaStreamCreateWithFlags(out, 0); }
int cudaStreamGetPriority(int *stream, int *out) { *out = stream ? *stream : 0; return 0; }
int cudaStreamIsCapturing(void *stream, int *out) { *out = 0; return 0; }
int cudaStreamGetCaptureInfo(void *stream, int *out) { *out = 0; return 0; }
int cudaStreamGetCaptureInfo_v2(void *stream, int *out) { *out = 0; return 0; }
int cudaStreamBeginCapture(void) { return relapse_refused("CUDA graphs"); }
int cudaStreamSynchronize(void *stream) { return fault; }
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *out) { *out = 0; return 0; }
DONE(cudaStreamDestroy) DONE(cudaStreamQuery) DONE(cudaStreamWaitEvent) DONE(cudaThreadExchangeStreamCaptureMode)
DONE(cudaEventQuery) DONE(cudaEventSynchronize) DONE(cudaProfilerStart) DONE(cudaProfilerStop)

int cudaEventCreate(double **out) { *out = calloc(1, sizeof(double)); return 0; }
int cudaEventCreateWithFlags(double **out, unsigned flags) { return cudaEventCreate(out); }
int cudaEventDestroy(double *event) { free(event); return 0; }
int cudaEventRecord(double *event) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  *event = now.tv_sec * 1e3 + now.tv_nsec / 1e6;
  return 0;
}
int cudaEventRecordWithFlags(double *event) { return cudaEventRecord(event); }
int cudaEventElapsedTime(float *out, double *start, double *end) { *out = *end - *start; return 0; }
int cudaEventElapsedTime_v2(float *out, double *start, double *end) { return cudaEventElapsedTime(out, start, end); }

/* What nvcc compiled into torch or an extension starts with one of these. */
int cudaLaunchKernel(void) { return relapse_refused("a kernel written in CUDA C++"); }
int __cudaPushCallConfiguration(void) { return cudaLaunchKernel(); }

/* Kernels. A function is the number that device.py gave it. */

struct CUmod_st { char *file; const void *image; };

static CUresult load(CUmodule *out, char *file, const void *image) {
  *(*out = malloc(sizeof **out)) = (struct CUmod_st){file, image};
  return 0;
}
CUresult cuModuleLoad(CUmodule *out, const char *file) { return load(out, strdup(file), NULL); }
CUresult cuModuleLoadData(CUmodule *out, const void *image) { return load(out, NULL, image); }
CUresult cuModuleUnload(CUmodule module) { return 0; }
CUresult cuModuleGetFunction(CUfunction *out, CUmodule module, const char *name) {
  *out = (CUfunction)(intptr_t)relapse_find(module->file, module->image, name);
  return *out ? 0 : CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuFuncGetAttribute(int *out, CUfunction_attribute which, CUfunction function) {
  *out = which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : which == CU_FUNC_ATTRIBUTE_NUM_REGS ? 32 : 0;
  return 0;
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) { return 0; }
CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config) { return 0; }

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned threads_x, unsigned threads_y,
                        unsigned threads_z, unsigned shared, CUstream stream, void **parameters, void **extra) {
  if (fault) return fault;
  if (!x || !y || !z || x > INT32_MAX || y > 65535 || z > 65535 || threads_x > 1024 || shared > OPTIN_SHARED)
    return CUDA_ERROR_INVALID_VALUE;
  int status = relapse_launch((intptr_t)function, x, y, z, parameters, stream);
  if (status == CUDA_ERROR_NOT_SUPPORTED) return status;
  fault = status; /* The next call that waits for the GPU reports it. */
  return 0;
}
CUresult cuLaunchKernelEx(const CUlaunchConfig *c, CUfunction function, void **parameters, void **extra) {
  return cuLaunchKernel(function, c->gridDimX, c->gridDimY, c->gridDimZ, c->blockDimX, c->blockDimY, c->blockDimZ,
                        c->sharedMemBytes, c->hStream, parameters, extra);
}
