@ A 32-bit ARM program. Its calls are write, close and exit_group; on arm64 their numbers mean
@ others.
	.global _start
_start:
	mov r0, #1
	adr r1, text
	mov r2, #3
	mov r7, #4
	svc #0
	mvn r0, #0
	mov r7, #6
	svc #0
	mov r0, #7
	mov r7, #248
	svc #0
text:
	.ascii "hi\n"
