/* No libc, no loader, no heap and no signal handler. It beats until the file "stop" exists. */
#include <sys/syscall.h>

.macro kernel number, first, second, third
	mov $\number, %eax
	mov $\first, %rdi
	mov $\second, %rsi
	mov $\third, %edx
	syscall
.endm

	.text
	.globl _start, beat
	.type beat, @function
beat:	mov $1000, %ecx
1:	loop 1b
	ret
	.size beat, . - beat

_start:	kernel SYS_prctl, 0x59616d61, -1, 0	/* anyone may trace it */
	kernel SYS_write, 1, ready, 6
1:	call beat
	kernel SYS_access, stop, 0, 0
	test %eax, %eax
	jnz 1b
	kernel SYS_write, 1, ok, 3
	kernel SYS_exit, 0, 0, 0

	.section .rodata
ready:	.ascii "ready\n"
ok:	.ascii "ok\n"
stop:	.asciz "stop"
	.section .note.GNU-stack, "", @progbits
