// Installs a filter that kills for munmap, through Go's one function for all system calls.
package main

import (
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"
)

//go:noinline
func step() { time.Sleep(time.Millisecond) }

func main() {
	runtime.LockOSThread()
	filter := []syscall.SockFilter{
		{Code: syscall.BPF_LD | syscall.BPF_W | syscall.BPF_ABS},
		{Code: syscall.BPF_JMP | syscall.BPF_JEQ, Jf: 1, K: syscall.SYS_MUNMAP},
		{Code: syscall.BPF_RET, K: 0x80000000},
		{Code: syscall.BPF_RET, K: 0x7fff0000},
	}
	program := syscall.SockFprog{Len: 4, Filter: &filter[0]}
	const setPtracer, noNewPrivileges, modeFilter = 0x59616d61, 38, 2
	syscall.RawSyscall(syscall.SYS_PRCTL, setPtracer, ^uintptr(0), 0)
	os.Stdout.WriteString("ready\n")
	for syscall.Access("go", 0) != nil {
		step()
	}
	syscall.RawSyscall6(syscall.SYS_PRCTL, noNewPrivileges, 1, 0, 0, 0, 0)
	_, _, problem := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_SECCOMP, modeFilter,
		uintptr(unsafe.Pointer(&program)))
	// With ptap gone before the filter came, its mapping is gone too.
	maps, _ := os.ReadFile("/proc/self/maps")
	for at := 0; at+10 <= len(maps); at++ {
		if string(maps[at:at+10]) == "memfd:ptap" {
			os.Exit(1)
		}
	}
	if problem == 0 {
		os.Stdout.WriteString("ok\n")
	}
}
