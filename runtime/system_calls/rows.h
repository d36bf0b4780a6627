/* The rows of the table of system calls, which the machine includes in its initializer.

       CALL(name, RESULT, "words", KINDS...)

   There is a word for each argument: KERNEL_NAME[=STEM][+EXTRA]... A script has $KERNEL_NAME, and
   variables as SystemTap names them, after the stem if there is one:

       a number    STEM, and STEM_str if its values have names
       a string    STEM, STEM_unquoted and STEM_uaddr
       a pointer   STEM_uaddr, and STEM_str if SystemTap shows what it points to

   An EXTRA is one more variable for the number, or with a final $ for the text. A word -NAME is a
   variable that is 0, which a call has for the sake of the one that it shares a probe point with.
   RENAMED is a call that SystemTap knows by another name, and JOINED one that also fires the probe
   point of an older call. */

#define CALL(name, result, ...)                                                                    \
    PTAP_ROW(NUMBER_##name, #name, "", false, PTAP_RESULT_##result, __VA_ARGS__)
#define RENAMED(name, alias, result, ...)                                                          \
    PTAP_ROW(NUMBER_##name, #name, #alias, true, PTAP_RESULT_##result, __VA_ARGS__)
#define JOINED(name, alias, result, ...)                                                           \
    PTAP_ROW(NUMBER_##name, #name, #alias, false, PTAP_RESULT_##result, __VA_ARGS__)
#define BARE(name, result) PTAP_ROW(NUMBER_##name, #name, "", false, PTAP_RESULT_##result, "", NONE)

// clang-format off

/* Reading and writing. */
CALL(read, READ, "fd buf count", FD, NEW_BUFFER, ULONG)
CALL(write, WRITTEN, "fd buf count", FD, BUFFER, ULONG)
RENAMED(pread64, pread, READ, "fd buf count pos=offset", FD, NEW_BUFFER, ULONG, LONG)
RENAMED(pwrite64, pwrite, WRITTEN, "fd buf count pos=offset", FD, BUFFER, ULONG, LONG)
CALL(readv, READ, "fd vec=vector vlen=count", FD, NEW_VECTORS, INT)
CALL(writev, WRITTEN, "fd vec=vector vlen=count", FD, VECTORS, INT)
CALL(preadv, READ, "fd vec=vector vlen=count pos_l=offset", FD, NEW_VECTORS, INT, VECTOR_OFFSET)
CALL(pwritev, WRITTEN, "fd vec=vector vlen=count pos_l=offset", FD, VECTORS, INT, VECTOR_OFFSET)
CALL(preadv2, READ, "fd vec=vector vlen=count pos_l=offset pos_h flags",
     FD, NEW_VECTORS, INT, VECTOR_OFFSET, UNUSED, TRANSFER_FLAGS)
CALL(pwritev2, WRITTEN, "fd vec=vector vlen=count pos_l=offset pos_h flags",
     FD, VECTORS, INT, VECTOR_OFFSET, UNUSED, TRANSFER_FLAGS)
CALL(lseek, NUMBER, "fd=fildes offset whence", FD, LONG, WHENCE)
CALL(sendfile, WRITTEN, "out_fd in_fd offset count", FD, FD, OFFSET, ULONG)
CALL(splice, READ, "fd_in off_in+off_in fd_out off_out+off_out len flags",
     FD, OFFSET, FD, OFFSET, ULONG, SPLICE_FLAGS)
CALL(tee, NUMBER, "fdin fdout len flags", FD, FD, ULONG, HEX32)
CALL(vmsplice, NUMBER, "fd uiov=iov+iov nr_segs flags", FD, VECTORS, ULONG, SPLICE_FLAGS)
CALL(copy_file_range, READ, "fd_in off_in+off_in fd_out off_out+off_out len flags",
     FD, OFFSET, FD, OFFSET, ULONG, HEX32)
CALL(readahead, NUMBER, "fd offset count", FD, LONG, ULONG)
CALL(fadvise64, NUMBER, "fd offset len advice", FD, LONG, LONG, FILE_ADVICE)
CALL(fallocate, NUMBER, "fd mode offset len", FD, FALLOCATE, VECTOR_OFFSET, ULONG)
CALL(ftruncate, NUMBER, "fd length", FD, LONG)
CALL(truncate, NUMBER, "path length", STRING, LONG)
CALL(fsync, NUMBER, "fd", FD)
CALL(fdatasync, NUMBER, "fd", FD)
CALL(syncfs, NUMBER, "fd", FD)
CALL(sync_file_range, NUMBER, "fd offset nbytes flags", FD, LONG, LONG, RANGE_FLAGS)
CALL(cachestat, NUMBER, "fd cstat_range cstat flags", FD, POINTER, POINTER, HEX32)
BARE(sync, NUMBER)

/* Descriptors. */
CALL(open, FD, "filename flags mode", STRING, OPEN_FLAGS, CREATION_MODE)
CALL(openat, FD, "dfd filename flags mode", FOLDER, STRING, OPEN_FLAGS, CREATION_MODE)
CALL(openat2, FD, "dfd filename how usize", FOLDER, STRING, OPEN_HOW, ULONG)
CALL(creat, FD, "pathname mode", STRING, MODE)
CALL(name_to_handle_at, NUMBER, "dfd name=pathname handle mnt_id flag=flags",
     FOLDER, STRING, POINTER, NEW_INT, AT_FLAGS)
CALL(open_by_handle_at, FD, "mountdirfd=mount_dfd handle flags", FOLDER, POINTER, OPEN_FLAGS)
CALL(close, NUMBER, "fd", FD)
CALL(close_range, NUMBER, "fd max_fd flags", UINT, UINT, CLOSE_FLAGS)
CALL(dup, FD, "fildes=oldfd", FD)
CALL(dup2, FD, "oldfd newfd -flags -flags_str", FD, FD)
CALL(dup3, FD, "oldfd newfd flags", FD, FD, FD_FLAGS)
CALL(pipe, NUMBER, "fildes -flags -flag_str", NEW_PIPE)
JOINED(pipe2, pipe, NUMBER, "fildes flags+flag_str$", NEW_PIPE, FD_FLAGS)
CALL(fcntl, FCNTL, "fd cmd arg", FD, FCNTL, FCNTL_ARGUMENT)
CALL(ioctl, NUMBER, "fd cmd=request arg=argp", FD, IOCTL, HEX)
CALL(flock, NUMBER, "fd cmd=operation", FD, FLOCK)
CALL(memfd_create, FD, "uname flags", STRING, MEMFD_FLAGS)
CALL(memfd_secret, FD, "flags", FD_FLAGS)

/* Files and folders. */
CALL(stat, NUMBER, "filename statbuf=buf", STRING, NEW_STAT)
CALL(lstat, NUMBER, "filename=path statbuf=buf", STRING, NEW_STAT)
CALL(fstat, NUMBER, "fd=filedes statbuf=buf", FD, NEW_STAT)
RENAMED(newfstatat, fstatat, NUMBER, "dfd=dirfd filename=path statbuf=buf flag=flags",
        FOLDER, STRING, NEW_STAT, AT_FLAGS)
CALL(statx, NUMBER, "dfd filename flags mask buffer=buf",
     FOLDER, STRING, STATX_FLAGS, STATX_MASK, NEW_STATX)
CALL(access, NUMBER, "filename=pathname mode", STRING, ACCESS)
CALL(faccessat, NUMBER, "dfd=dirfd filename=pathname mode", FOLDER, STRING, ACCESS)
CALL(faccessat2, NUMBER, "dfd=dirfd filename=pathname mode flags",
     FOLDER, STRING, ACCESS, ACCESS_FLAGS)
CALL(getdents, NUMBER, "fd dirent=dirp count", FD, NEW_ENTRIES, UINT)
RENAMED(getdents64, getdents, NUMBER, "fd dirent=dirp count", FD, NEW_ENTRIES, UINT)
CALL(getcwd, NUMBER, "buf size", NEW_STRING, LONG)
CALL(chdir, NUMBER, "filename=path", STRING)
CALL(fchdir, NUMBER, "fd", FD)
CALL(chroot, NUMBER, "filename=path", STRING)
CALL(fchroot, NUMBER, "fd flags", FD, HEX32)
CALL(rename, NUMBER, "oldname=oldpath newname=newpath", STRING, STRING)
CALL(renameat, NUMBER, "olddfd oldname=oldname_str+oldname newdfd newname=newname_str+newname",
     FOLDER, STRING, FOLDER, STRING)
CALL(renameat2, NUMBER,
     "olddfd oldname=oldname_str+oldname newdfd newname=newname_str+newname flags",
     FOLDER, STRING, FOLDER, STRING, RENAME_FLAGS)
CALL(mkdir, NUMBER, "pathname mode", STRING, MODE)
CALL(mkdirat, NUMBER, "dfd=dirfd pathname mode", FOLDER, STRING, MODE)
CALL(rmdir, NUMBER, "pathname", STRING)
CALL(mknod, NUMBER, "filename=pathname mode dev", STRING, FILE_MODE, UINT)
CALL(mknodat, NUMBER, "dfd=dirfd filename=pathname mode dev", FOLDER, STRING, FILE_MODE, UINT)
CALL(link, NUMBER, "oldname=oldpath newname=newpath", STRING, STRING)
CALL(linkat, NUMBER, "olddfd=olddirfd oldname=oldpath newdfd=newdirfd newname=newpath flags",
     FOLDER, STRING, FOLDER, STRING, AT_FLAGS)
CALL(unlink, NUMBER, "pathname", STRING)
CALL(unlinkat, NUMBER, "dfd pathname=pathname_str+pathname flag", FOLDER, STRING, AT_FLAGS)
CALL(symlink, NUMBER, "oldname=oldpath newname=newpath", STRING, STRING)
CALL(symlinkat, NUMBER, "oldname=oldname_str+oldname newdfd newname=newname_str+newname",
     STRING, FOLDER, STRING)
CALL(readlink, NUMBER, "path buf bufsiz", STRING, NEW_BUFFER, INT)
CALL(readlinkat, NUMBER, "dfd pathname=path buf bufsiz", FOLDER, STRING, NEW_BUFFER, INT)
CALL(chmod, NUMBER, "filename=path mode", STRING, MODE)
CALL(fchmod, NUMBER, "fd=fildes mode", FD, MODE)
CALL(fchmodat, NUMBER, "dfd=dirfd filename=pathname mode", FOLDER, STRING, MODE)
CALL(fchmodat2, NUMBER, "dfd=dirfd filename=pathname mode flags", FOLDER, STRING, MODE, AT_FLAGS)
CALL(chown, NUMBER, "filename=path user=owner group", STRING, INT, INT)
CALL(lchown, NUMBER, "filename=path user=owner group", STRING, INT, INT)
CALL(fchown, NUMBER, "fd user=owner group", FD, INT, INT)
CALL(fchownat, NUMBER, "dfd=dirfd filename=pathname user=owner group flag=flags",
     FOLDER, STRING, INT, INT, AT_FLAGS)
CALL(umask, MODE, "mask", MODE)
CALL(utime, NUMBER, "filename times=buf", STRING, UTIMBUF)
CALL(utimes, NUMBER, "filename utimes=tvp+tvp_uaddr_str$", STRING, TIMEVALS)
CALL(futimesat, NUMBER, "dfd=dirfd filename utimes=tvp", FOLDER, STRING, TIMEVALS)
CALL(utimensat, NUMBER, "dfd filename utimes=tsp flags", FOLDER, STRING, TIMESPECS, AT_FLAGS)
CALL(file_getattr, NUMBER, "dfd filename ufattr usize at_flags",
     FOLDER, STRING, POINTER, ULONG, AT_FLAGS)
CALL(file_setattr, NUMBER, "dfd filename ufattr usize at_flags",
     FOLDER, STRING, POINTER, ULONG, AT_FLAGS)

/* Extended attributes. */
#define ATTRIBUTE "name=name_str+name_uaddr"
CALL(setxattr, NUMBER, "pathname=path " ATTRIBUTE " value size flags",
     STRING, STRING, BUFFER, ULONG, XATTR_FLAGS)
CALL(lsetxattr, NUMBER, "pathname=path " ATTRIBUTE " value size flags",
     STRING, STRING, BUFFER, ULONG, XATTR_FLAGS)
CALL(fsetxattr, NUMBER, "fd=filedes " ATTRIBUTE " value size flags",
     FD, STRING, BUFFER, ULONG, XATTR_FLAGS)
CALL(getxattr, NUMBER, "pathname=path " ATTRIBUTE " value size", STRING, STRING, NEW_BUFFER, ULONG)
CALL(lgetxattr, NUMBER, "pathname=path " ATTRIBUTE " value size", STRING, STRING, NEW_BUFFER, ULONG)
CALL(fgetxattr, NUMBER, "fd=filedes " ATTRIBUTE " value size", FD, STRING, NEW_BUFFER, ULONG)
CALL(listxattr, NUMBER, "pathname=path list size", STRING, NEW_BUFFER, ULONG)
CALL(llistxattr, NUMBER, "pathname=path list size", STRING, NEW_BUFFER, ULONG)
CALL(flistxattr, NUMBER, "fd=filedes list size", FD, NEW_BUFFER, ULONG)
CALL(removexattr, NUMBER, "pathname=path " ATTRIBUTE, STRING, STRING)
CALL(lremovexattr, NUMBER, "pathname=path " ATTRIBUTE, STRING, STRING)
CALL(fremovexattr, NUMBER, "fd=filedes " ATTRIBUTE, FD, STRING)
CALL(setxattrat, NUMBER, "dfd pathname at_flags " ATTRIBUTE " uargs usize",
     FOLDER, STRING, AT_FLAGS, STRING, POINTER, ULONG)
CALL(getxattrat, NUMBER, "dfd pathname at_flags " ATTRIBUTE " uargs usize",
     FOLDER, STRING, AT_FLAGS, STRING, POINTER, ULONG)
CALL(listxattrat, NUMBER, "dfd pathname at_flags list size",
     FOLDER, STRING, AT_FLAGS, NEW_BUFFER, ULONG)
CALL(removexattrat, NUMBER, "dfd pathname at_flags " ATTRIBUTE, FOLDER, STRING, AT_FLAGS, STRING)

/* File systems. */
CALL(statfs, NUMBER, "pathname=path buf", STRING, NEW_STATFS)
CALL(fstatfs, NUMBER, "fd buf", FD, NEW_STATFS)
CALL(ustat, NUMBER, "dev ubuf", UINT, POINTER)
CALL(sysfs, NUMBER, "option arg1 arg2", INT, HEX, HEX)
CALL(mount, NUMBER, "dev_name=source dir_name=target type=filesystemtype flags=mountflags data",
     STRING, STRING, STRING, MOUNT_FLAGS, STRING)
RENAMED(umount2, umount, NUMBER, "name=target flags", STRING, UMOUNT_FLAGS)
CALL(pivot_root, NUMBER, "new_root=new_root_str put_old=old_root_str", STRING, STRING)
CALL(open_tree, FD, "dfd filename flags", FOLDER, STRING, HEX32)
CALL(open_tree_attr, FD, "dfd filename flags uattr usize", FOLDER, STRING, HEX32, POINTER, ULONG)
CALL(move_mount, NUMBER, "from_dfd from_pathname to_dfd to_pathname flags",
     FOLDER, STRING, FOLDER, STRING, HEX32)
CALL(fsopen, FD, "_fs_name=fs_name flags", STRING, HEX32)
CALL(fsconfig, NUMBER, "fd cmd _key=key _value=value aux", FD, UINT, STRING, POINTER, INT)
CALL(fsmount, FD, "fs_fd flags attr_flags", FD, HEX32, HEX32)
CALL(fspick, FD, "dfd path flags", FOLDER, STRING, HEX32)
CALL(mount_setattr, NUMBER, "dfd path flags uattr usize", FOLDER, STRING, AT_FLAGS, POINTER, ULONG)
CALL(statmount, NUMBER, "req buf bufsize flags", POINTER, POINTER, ULONG, HEX32)
CALL(listmount, NUMBER, "req mnt_ids nr_mnt_ids flags", POINTER, POINTER, ULONG, HEX32)
CALL(quotactl, NUMBER, "cmd special=special_str+special id addr",
     QUOTA_COMMAND, STRING, INT, POINTER)
CALL(quotactl_fd, NUMBER, "fd cmd id addr", FD, QUOTA_COMMAND, INT, POINTER)
CALL(swapon, NUMBER, "specialfile=path swap_flags=swapflags", STRING, SWAP_FLAGS)
CALL(swapoff, NUMBER, "specialfile=path", STRING)
CALL(acct, NUMBER, "name=filename", STRING)

/* Waiting for events. */
CALL(poll, READY, "ufds nfds timeout_msecs=timeout", POLL_FDS, UINT, INT)
CALL(ppoll, READY, "ufds=fds nfds tsp+tsp sigmask+sigmask sigsetsize",
     POLL_FDS, UINT, TIMESPEC, WAIT_MASK, LONG)
CALL(select, READY, "n inp=readfds outp=writefds exp=exceptfds tvp=timeout",
     INT, FD_SET, FD_SET, FD_SET, TIMEVAL)
CALL(pselect6, READY, "n=nfds inp=readfds+readfds outp=writefds+writefds exp=exceptfds+exceptfds "
     "tsp=timeout+timeout sig=sigmask+sigmask", INT, FD_SET, FD_SET, FD_SET, TIMESPEC, POINTER)
CALL(epoll_create, FD, "size -flags", INT)
JOINED(epoll_create1, epoll_create, FD, "flags -size", EPOLL_FLAGS)
CALL(epoll_ctl, NUMBER, "epfd op fd event", FD, EPOLL_OPERATION, FD, EPOLL_EVENT)
CALL(epoll_wait, NUMBER, "epfd events maxevents timeout", FD, NEW_EVENTS, INT, INT)
CALL(epoll_pwait, NUMBER, "epfd events maxevents timeout sigmask sigsetsize",
     FD, NEW_EVENTS, INT, INT, WAIT_MASK, LONG)
CALL(epoll_pwait2, NUMBER, "epfd events maxevents timeout sigmask sigsetsize",
     FD, NEW_EVENTS, INT, TIMESPEC, WAIT_MASK, LONG)
CALL(eventfd, FD, "count -flags -flags_str", UINT)
JOINED(eventfd2, eventfd, FD, "count flags", UINT, EVENTFD_FLAGS)
CALL(signalfd, FD, "ufd user_mask sizemask -flags", FD, WAIT_MASK, LONG)
JOINED(signalfd4, signalfd, FD, "ufd user_mask sizemask flags", FD, WAIT_MASK, LONG, SIGNALFD_FLAGS)
CALL(inotify_init, FD, "-flags", NONE)
JOINED(inotify_init1, inotify_init, FD, "flags", INOTIFY_FLAGS)
CALL(inotify_add_watch, NUMBER, "fd pathname=path mask", FD, STRING, INOTIFY_MASK)
CALL(inotify_rm_watch, NUMBER, "fd wd", FD, INT)
CALL(fanotify_init, FD, "flags event_f_flags", FANOTIFY_FLAGS, OPEN_FLAGS)
CALL(fanotify_mark, NUMBER, "fanotify_fd flags mask dfd=dirfd pathname",
     FD, FANOTIFY_MARK, FANOTIFY_MASK, FOLDER, STRING)
CALL(io_setup, NUMBER, "nr_events=maxevents ctxp", UINT, POINTER)
CALL(io_destroy, NUMBER, "ctx", ULONG)
CALL(io_submit, NUMBER, "ctx_id nr iocbpp", ULONG, LONG, POINTER)
CALL(io_cancel, NUMBER, "ctx_id iocb result", ULONG, POINTER, POINTER)
CALL(io_getevents, NUMBER, "ctx_id min_nr nr events timeout+timestr$",
     ULONG, LONG, LONG, POINTER, TIMESPEC)
CALL(io_pgetevents, NUMBER, "ctx_id min_nr nr events timeout usig",
     ULONG, LONG, LONG, POINTER, TIMESPEC, POINTER)
CALL(io_uring_setup, FD, "entries params", UINT, POINTER)
CALL(io_uring_enter, NUMBER, "fd to_submit min_complete flags argp argsz",
     FD, UINT, UINT, RING_FLAGS, POINTER, ULONG)
CALL(io_uring_register, NUMBER, "fd opcode arg nr_args", FD, UINT, POINTER, UINT)
CALL(futex, NUMBER, "uaddr=futex op val utime uaddr2 val3",
     POINTER, FUTEX, INT, FUTEX_TIME, FUTEX_ADDRESS, FUTEX_VALUE3)
CALL(futex_waitv, NUMBER, "waiters nr_futexes flags timeout clockid",
     POINTER, UINT, HEX32, TIMESPEC, CLOCK)
CALL(futex_wake, NUMBER, "uaddr=futex mask nr flags", POINTER, HEX, INT, HEX32)
CALL(futex_wait, NUMBER, "uaddr=futex val mask flags timeout clockid",
     POINTER, ULONG, HEX, HEX32, TIMESPEC, CLOCK)
CALL(futex_requeue, NUMBER, "waiters flags nr_wake nr_requeue", POINTER, HEX32, INT, INT)
CALL(set_robust_list, NUMBER, "head=list_head len", POINTER, ULONG)
CALL(get_robust_list, NUMBER, "pid head_ptr=list_head len_ptr=len", INT, POINTER, POINTER)

/* Sockets. */
CALL(socket, FD, "family type protocol", FAMILY, SOCKET_TYPE, PROTOCOL)
CALL(socketpair, NUMBER, "family type protocol usockvec=sv",
     FAMILY, SOCKET_TYPE, PROTOCOL, NEW_PAIR)
CALL(bind, NUMBER, "fd=sockfd umyaddr=my_addr addrlen", FD, ADDRESS, INT)
CALL(listen, NUMBER, "fd=sockfd backlog", FD, INT)
CALL(connect, NUMBER, "fd=sockfd uservaddr=serv_addr addrlen", FD, ADDRESS, UINT)
CALL(accept, FD, "fd=sockfd upeer_sockaddr=addr upeer_addrlen=addrlen", FD, NEW_SOCKADDR, NEW_INT)
CALL(accept4, FD, "fd=sockfd upeer_sockaddr=addr upeer_addrlen=addrlen flags",
     FD, NEW_SOCKADDR, NEW_INT, SOCKET_FLAGS)
CALL(getsockname, NUMBER, "fd=s usockaddr=name usockaddr_len=namelen", FD, NEW_SOCKADDR, NEW_INT)
CALL(getpeername, NUMBER, "fd=s usockaddr=name usockaddr_len=namelen", FD, NEW_SOCKADDR, NEW_INT)
CALL(sendto, WRITTEN, "fd=s buff=buf+buf$ len flags addr=to addr_len=tolen",
     FD, BUFFER, ULONG, MESSAGE_FLAGS, ADDRESS, UINT)
CALL(recvfrom, READ, "fd=s ubuf=buf size=len flags addr addr_len=addrlen",
     FD, NEW_BUFFER, ULONG, MESSAGE_FLAGS, NEW_SOCKADDR, NEW_INT)
CALL(sendmsg, WRITTEN, "fd=s msg flags", FD, MESSAGE, MESSAGE_FLAGS)
CALL(recvmsg, READ, "fd=s msg flags", FD, NEW_MESSAGE, MESSAGE_FLAGS)
CALL(sendmmsg, NUMBER, "fd=s mmsg vlen flags", FD, POINTER, UINT, MESSAGE_FLAGS)
CALL(recvmmsg, NUMBER, "fd=s mmsg vlen flags timeout", FD, POINTER, UINT, MESSAGE_FLAGS, TIMESPEC)
CALL(shutdown, NUMBER, "fd=s how", FD, SHUTDOWN)
CALL(setsockopt, NUMBER, "fd level optname optval optlen",
     FD, SOCKET_LEVEL, SOCKET_OPTION, OPTION_VALUE, UINT)
CALL(getsockopt, NUMBER, "fd level optname optval optlen",
     FD, SOCKET_LEVEL, SOCKET_OPTION, NEW_OPTION, NEW_INT)

/* Memory. */
RENAMED(mmap, mmap2, ADDRESS, "addr=start+start len=length prot flags fd off=offset+pgoffset",
        POINTER, ULONG, PROTECTION, MAP_FLAGS, FD, MAP_OFFSET)
CALL(munmap, NUMBER, "addr=start+start len=length", POINTER, ULONG)
CALL(mprotect, NUMBER, "start=addr+addr len prot", POINTER, ULONG, PROTECTION)
CALL(pkey_mprotect, NUMBER, "start=addr+addr len prot pkey", POINTER, ULONG, PROTECTION, INT)
CALL(pkey_alloc, NUMBER, "flags init_val", ULONG, KEY_RIGHTS)
CALL(pkey_free, NUMBER, "pkey", INT)
CALL(brk, BREAK, "brk+brk", POINTER)
CALL(mremap, ADDRESS,
     "addr=old_address+old_address old_len=old_size new_len=new_size flags new_addr=new_address",
     POINTER, LONG, LONG, REMAP_FLAGS, NEW_ADDRESS)
CALL(msync, NUMBER, "start+start len=length flags", POINTER, ULONG, SYNC_FLAGS)
CALL(mincore, NUMBER, "start+start len=length vec", POINTER, ULONG, POINTER)
CALL(madvise, NUMBER, "start+start len_in=length behavior=advice", POINTER, ULONG, ADVICE)
CALL(process_madvise, NUMBER, "pidfd vec vlen behavior=advice flags",
     FD, POINTER, ULONG, ADVICE, HEX32)
CALL(process_mrelease, NUMBER, "pidfd flags", FD, HEX32)
CALL(mseal, NUMBER, "start+start len flags", POINTER, ULONG, HEX)
CALL(mlock, NUMBER, "start=addr+addr len", POINTER, ULONG)
CALL(mlock2, NUMBER, "start=addr+addr len flags", POINTER, ULONG, LOCK_FLAGS)
CALL(munlock, NUMBER, "start=addr+addr len", POINTER, LONG)
CALL(mlockall, NUMBER, "flags", LOCK_ALL_FLAGS)
BARE(munlockall, NUMBER)
CALL(remap_file_pages, NUMBER, "start+start size prot pgoff flags",
     POINTER, HEX, PROTECTION, HEX, MAP_FLAGS)
CALL(mbind, NUMBER, "start+start len mode nmask maxnode flags",
     POINTER, ULONG, MEMORY_POLICY, POINTER, ULONG, MOVE_FLAGS)
CALL(set_mempolicy, NUMBER, "mode nmask maxnode", MEMORY_POLICY, POINTER, ULONG)
CALL(get_mempolicy, NUMBER, "policy nmask maxnode addr+addr flags",
     POINTER, POINTER, ULONG, POINTER, POLICY_FLAGS)
CALL(set_mempolicy_home_node, NUMBER, "start+start len home_node flags", POINTER, ULONG, ULONG, HEX)
CALL(migrate_pages, NUMBER, "pid maxnode old_nodes+old_nodes new_nodes+new_nodes",
     INT, ULONG, POINTER, POINTER)
CALL(move_pages, NUMBER, "pid nr_pages pages+pages nodes+nodes status+status flags",
     INT, ULONG, POINTER, POINTER, POINTER, MOVE_FLAGS)
CALL(process_vm_readv, NUMBER, "pid lvec=local_iov liovcnt rvec=remote_iov riovcnt flags",
     INT, NEW_VECTORS, ULONG, POINTER, ULONG, ULONG)
CALL(process_vm_writev, NUMBER, "pid lvec=local_iov liovcnt rvec=remote_iov riovcnt flags",
     INT, VECTORS, ULONG, POINTER, ULONG, ULONG)
CALL(userfaultfd, FD, "flags", FD_FLAGS)
CALL(membarrier, NUMBER, "cmd flags", BARRIER, INT)
CALL(map_shadow_stack, ADDRESS, "addr+addr size flags", POINTER, ULONG, HEX32)

/* Processes. The arguments of clone differ between machines. */
BARE(fork, CHILD)
BARE(vfork, CHILD)
CALL(clone3, CHILD, "uargs size", CLONE_ARGS, ULONG)
CALL(execve, PROGRAM, "filename argv+args$ envp=env", STRING, STRINGS, ENVIRONMENT)
CALL(execveat, PROGRAM, "fd=dirfd filename argv+args$ envp=env flags",
     FOLDER, STRING, STRINGS, ENVIRONMENT, AT_FLAGS)
CALL(exit, NEVER, "error_code=status", INT)
CALL(exit_group, NEVER, "error_code=status", INT)
CALL(wait4, NUMBER, "upid=pid stat_addr=status options ru=rusage",
     INT, NEW_STATUS, WAIT_FLAGS, POINTER)
CALL(waitid, NUMBER, "which upid=pid infop options ru=rusage",
     WAIT_TYPE, INT, POINTER, WAIT_FLAGS, POINTER)
CALL(unshare, NUMBER, "unshare_flags", CLONE_FLAGS)
CALL(setns, NUMBER, "fd flags=nstype", FD, CLONE_FLAGS)
CALL(listns, NUMBER, "req ns_ids nr_ns_ids flags", POINTER, POINTER, ULONG, HEX32)
CALL(set_tid_address, NUMBER, "tidptr", POINTER)
CALL(rseq, NUMBER, "rseq rseq_len flags sig", POINTER, HEX32, HEX32, HEX32)
BARE(rseq_slice_yield, NUMBER)
CALL(pidfd_open, FD, "pid flags", INT, HEX32)
CALL(pidfd_getfd, FD, "pidfd fd flags", FD, INT, HEX32)
CALL(kcmp, NUMBER, "pid1 pid2 type idx1 idx2", INT, INT, KCMP, ULONG, ULONG)
CALL(ptrace, NUMBER, "request pid addr+addr data+data", PTRACE, INT, POINTER, POINTER)
CALL(prctl, NUMBER, "option arg2 arg3 arg4 arg5",
     PRCTL, PRCTL_ARGUMENT, PRCTL_ARGUMENT, PRCTL_ARGUMENT, PRCTL_ARGUMENT)
CALL(personality, NUMBER, "personality=persona", HEX32)
BARE(getpid, NUMBER)
BARE(gettid, NUMBER)
BARE(getppid, NUMBER)
BARE(getpgrp, NUMBER)
BARE(setsid, NUMBER)
CALL(getpgid, NUMBER, "pid", INT)
CALL(setpgid, NUMBER, "pid pgid", INT, INT)
CALL(getsid, NUMBER, "pid", INT)
CALL(getrlimit, NUMBER, "resource rlim", LIMIT, NEW_RLIMIT)
CALL(setrlimit, NUMBER, "resource rlim", LIMIT, RLIMIT)
CALL(prlimit64, NUMBER, "pid resource new_rlim old_rlim", INT, LIMIT, RLIMIT, NEW_RLIMIT)
CALL(getrusage, NUMBER, "who ru=usage", USAGE, POINTER)
CALL(times, NUMBER, "tbuf=buf", NEW_TIMES)
CALL(getcpu, NUMBER, "cpup=cpu nodep=node unused=tcache", NEW_INT, NEW_INT, POINTER)

/* Scheduling. */
BARE(sched_yield, NUMBER)
CALL(getpriority, NUMBER, "which who", PRIORITY, INT)
CALL(setpriority, NUMBER, "which who niceval=prio", PRIORITY, INT, INT)
CALL(ioprio_get, NUMBER, "which who", IO_WHO, INT)
CALL(ioprio_set, NUMBER, "which who ioprio", IO_WHO, INT, IO_PRIORITY)
CALL(sched_setparam, NUMBER, "pid param=p", INT, POINTER)
CALL(sched_getparam, NUMBER, "pid param=p", INT, NEW_INT)
CALL(sched_setscheduler, NUMBER, "pid policy param=p", INT, POLICY, POINTER)
CALL(sched_getscheduler, NUMBER, "pid", INT)
CALL(sched_get_priority_max, NUMBER, "policy", POLICY)
CALL(sched_get_priority_min, NUMBER, "policy", POLICY)
CALL(sched_rr_get_interval, NUMBER, "pid interval=tp", INT, NEW_TIMESPEC)
CALL(sched_setaffinity, NUMBER, "pid len user_mask_ptr=mask", INT, UINT, POINTER)
CALL(sched_getaffinity, NUMBER, "pid len user_mask_ptr=mask", INT, UINT, POINTER)
CALL(sched_setattr, NUMBER, "pid uattr=sched_attr flags", INT, SCHED_ATTR, UINT)
CALL(sched_getattr, NUMBER, "pid uattr=sched_attr usize=size flags", INT, NEW_SCHED_ATTR, UINT, UINT)

/* Signals. */
CALL(rt_sigaction, NUMBER, "sig act oact sigsetsize", SIGNAL, SIGACTION, NEW_SIGACTION, LONG)
CALL(rt_sigprocmask, NUMBER, "how nset=set oset=oldset sigsetsize",
     MASK_HOW, SIGSET, NEW_SIGSET, UINT)
BARE(rt_sigreturn, NEVER)
CALL(rt_sigpending, NUMBER, "uset=set sigsetsize", NEW_SIGSET, ULONG)
CALL(rt_sigtimedwait, NUMBER, "uthese uinfo uts sigsetsize", SIGSET, NEW_SIGINFO, TIMESPEC, LONG)
CALL(rt_sigqueueinfo, NUMBER, "pid sig+sig_name$ uinfo+siginfo_str$", INT, SIGNAL, SIGINFO)
CALL(rt_tgsigqueueinfo, NUMBER, "tgid pid=tid sig uinfo", INT, INT, SIGNAL, SIGINFO)
CALL(rt_sigsuspend, NUMBER, "unewset=set sigsetsize", SIGSET, ULONG)
CALL(sigaltstack, NUMBER, "uss uoss", SIGSTACK, NEW_SIGSTACK)
CALL(kill, NUMBER, "pid sig+sig_name$", INT, SIGNAL)
CALL(tkill, NUMBER, "pid sig", INT, SIGNAL)
CALL(tgkill, NUMBER, "tgid pid sig", INT, INT, SIGNAL)
CALL(pidfd_send_signal, NUMBER, "pidfd sig info flags", FD, SIGNAL, SIGINFO, HEX32)
BARE(pause, NUMBER)
BARE(restart_syscall, NUMBER)

/* Time. */
CALL(time, NUMBER, "tloc=t", POINTER)
CALL(gettimeofday, NUMBER, "tv tz", NEW_TIMEVAL, POINTER)
CALL(settimeofday, NUMBER, "tv tz", TIMEVAL, TIMEZONE)
CALL(adjtimex, NUMBER, "txc_p=buf", TIMEX)
CALL(clock_adjtime, NUMBER, "which_clock=clk_id utx=tx+tx_uaddr_str$", CLOCK, TIMEX)
CALL(clock_settime, NUMBER, "which_clock=clk_id tp+tp_uaddr_str$", CLOCK, TIMESPEC)
CALL(clock_gettime, NUMBER, "which_clock=clk_id tp", CLOCK, NEW_TIMESPEC)
CALL(clock_getres, NUMBER, "which_clock=clk_id tp=res", CLOCK, NEW_TIMESPEC)
CALL(nanosleep, NUMBER, "rqtp=req rmtp=rem", TIMESPEC, POINTER)
CALL(clock_nanosleep, NUMBER, "which_clock=clk_id flags rqtp=req rmtp=rem",
     CLOCK, TIMER_FLAGS, TIMESPEC, POINTER)
CALL(alarm, NUMBER, "seconds", UINT)
CALL(getitimer, NUMBER, "which value", TIMER, NEW_ITIMERVAL)
CALL(setitimer, NUMBER, "which value ovalue", TIMER, ITIMERVAL, NEW_ITIMERVAL)
CALL(timer_create, NUMBER, "which_clock=clockid timer_event_spec=evp created_timer_id=timerid",
     CLOCK, POINTER, NEW_INT)
CALL(timer_settime, NUMBER, "timer_id=timerid flags new_setting=value old_setting=ovalue",
     INT, INT, ITIMERSPEC, NEW_ITIMERSPEC)
CALL(timer_gettime, NUMBER, "timer_id=timerid setting=value", INT, NEW_ITIMERSPEC)
CALL(timer_getoverrun, NUMBER, "timer_id=timerid", INT)
CALL(timer_delete, NUMBER, "timer_id=timerid", INT)
CALL(timerfd_create, FD, "clockid flags", CLOCK, TIMERFD_FLAGS)
CALL(timerfd_settime, NUMBER, "ufd=fd flags utmr=value otmr=ovalue",
     FD, TIMERFD_FLAGS, ITIMERSPEC, NEW_ITIMERSPEC)
CALL(timerfd_gettime, NUMBER, "ufd=fd otmr=value", FD, NEW_ITIMERSPEC)

/* Users and security. */
BARE(getuid, NUMBER)
BARE(geteuid, NUMBER)
BARE(getgid, NUMBER)
BARE(getegid, NUMBER)
CALL(setuid, NUMBER, "uid", INT)
CALL(setgid, NUMBER, "gid", INT)
CALL(setreuid, NUMBER, "ruid euid", INT, INT)
CALL(setregid, NUMBER, "rgid egid", INT, INT)
CALL(setresuid, NUMBER, "ruid euid suid", INT, INT, INT)
CALL(setresgid, NUMBER, "rgid egid sgid", INT, INT, INT)
CALL(getresuid, NUMBER, "ruidp=ruid euidp=euid suidp=suid", NEW_INT, NEW_INT, NEW_INT)
CALL(getresgid, NUMBER, "rgidp=rgid egidp=egid sgidp=sgid", NEW_INT, NEW_INT, NEW_INT)
CALL(setfsuid, NUMBER, "uid=fsuid", INT)
CALL(setfsgid, NUMBER, "gid=fsgid", INT)
CALL(getgroups, NUMBER, "gidsetsize=size grouplist=list", INT, POINTER)
CALL(setgroups, NUMBER, "gidsetsize=size grouplist=list", INT, POINTER)
CALL(capget, NUMBER, "header dataptr=data", POINTER, POINTER)
CALL(capset, NUMBER, "header data", POINTER, POINTER)
CALL(seccomp, NUMBER, "op flags uargs", SECCOMP, SECCOMP_FLAGS, POINTER)
CALL(landlock_create_ruleset, NUMBER, "attr size flags", POINTER, ULONG, HEX32)
CALL(landlock_add_rule, NUMBER, "ruleset_fd rule_type rule_attr flags", FD, INT, POINTER, HEX32)
CALL(landlock_restrict_self, NUMBER, "ruleset_fd flags", FD, HEX32)
CALL(lsm_get_self_attr, NUMBER, "attr ctx size flags", UINT, POINTER, NEW_INT, HEX32)
CALL(lsm_set_self_attr, NUMBER, "attr ctx size flags", UINT, POINTER, UINT, HEX32)
CALL(lsm_list_modules, NUMBER, "ids size flags", POINTER, NEW_INT, HEX32)
CALL(add_key, NUMBER, "_type=type_str+type_uaddr _description=description_str+description_uaddr "
     "_payload=payload plen ringid", STRING, STRING, BUFFER, ULONG, INT)
CALL(request_key, NUMBER, "_type=type_str+type_uaddr _description=description_str+description_uaddr"
     " _callout_info=callout_info destringid", STRING, STRING, POINTER, INT)
CALL(keyctl, NUMBER, "option arg2 arg3 arg4 arg5", KEYCTL, HEX, HEX, HEX, HEX)
CALL(getrandom, NUMBER, "ubuf=buf+buf$+buf_unquoted$ len=count flags",
     NEW_RANDOM, ULONG, RANDOM_FLAGS)

/* Messages, semaphores and shared memory. */
CALL(shmget, NUMBER, "key size shmflg", IPC_KEY, ULONG, IPC_FLAGS)
CALL(shmat, ADDRESS, "shmid shmaddr shmflg", INT, POINTER, SHM_FLAGS)
CALL(shmdt, NUMBER, "shmaddr", POINTER)
CALL(shmctl, NUMBER, "shmid cmd buf", INT, IPC_COMMAND, POINTER)
CALL(semget, NUMBER, "key nsems semflg", IPC_KEY, INT, IPC_FLAGS)
CALL(semop, NUMBER, "semid tsops=sops nsops", INT, POINTER, UINT)
CALL(semtimedop, NUMBER, "semid tsops=sops nsops timeout", INT, POINTER, UINT, TIMESPEC)
CALL(semctl, NUMBER, "semid semnum cmd+cmdstr$ arg", INT, INT, IPC_COMMAND, HEX)
CALL(msgget, NUMBER, "key msgflg", IPC_KEY, IPC_FLAGS)
CALL(msgsnd, NUMBER, "msqid msgp msgsz msgflg", INT, POINTER, ULONG, QUEUE_FLAGS)
CALL(msgrcv, NUMBER, "msqid msgp msgsz msgtyp msgflg", INT, POINTER, ULONG, LONG, QUEUE_FLAGS)
CALL(msgctl, NUMBER, "msqid cmd buf", INT, IPC_COMMAND, POINTER)
CALL(mq_open, FD, "u_name=filename+name_uaddr oflag mode u_attr+u_attr_uaddr",
     STRING, OPEN_FLAGS, CREATION_MODE, UNUSED)
CALL(mq_unlink, NUMBER, "u_name", STRING)
CALL(mq_timedsend, NUMBER, "mqdes u_msg_ptr=msg_ptr msg_len msg_prio u_abs_timeout=abs_timeout",
     FD, POINTER, ULONG, UINT, DEADLINE)
CALL(mq_timedreceive, NUMBER,
     "mqdes u_msg_ptr=msg_ptr msg_len u_msg_prio=msg_prio u_abs_timeout=abs_timeout",
     FD, NEW_BUFFER, ULONG, NEW_INT, DEADLINE)
CALL(mq_notify, NUMBER, "mqdes u_notification=notification", FD, POINTER)
CALL(mq_getsetattr, NUMBER, "mqdes u_mqstat u_omqstat", FD, POINTER, POINTER)

/* The system. */
CALL(uname, NUMBER, "name", NEW_UTSNAME)
CALL(sysinfo, NUMBER, "info", NEW_SYSINFO)
CALL(syslog, NUMBER, "type buf=bufp len", INT, POINTER, INT)
CALL(sethostname, NUMBER, "name=name_str+hostname_uaddr len", STRING, INT)
CALL(setdomainname, NUMBER, "name=domainname_str+domainname_uaddr len", STRING, INT)
CALL(reboot, NUMBER, "magic1=magic magic2 cmd=flag arg", REBOOT, REBOOT, REBOOT, POINTER)
CALL(kexec_load, NUMBER, "entry nr_segments segments flags", HEX, ULONG, POINTER, KEXEC_FLAGS)
CALL(kexec_file_load, NUMBER, "kernel_fd initrd_fd cmdline_len cmdline_ptr=cmdline flags",
     FD, FD, ULONG, STRING, KEXEC_FILE_FLAGS)
CALL(init_module, NUMBER, "umod len uargs", POINTER, ULONG, STRING)
CALL(finit_module, NUMBER, "fd uargs flags", FD, STRING, MODULE_FLAGS)
CALL(delete_module, NUMBER, "name_user flags", STRING, FD_FLAGS)
CALL(perf_event_open, FD, "attr_uptr=attr pid cpu group_fd flags",
     POINTER, INT, INT, FD, PERF_FLAGS)
CALL(bpf, NUMBER, "cmd uattr=attr size", BPF, POINTER, UINT)
BARE(vhangup, NUMBER)

/* Calls that Linux has dropped, or never had. */
CALL(uselib, NUMBER, "library", STRING)
RENAMED(_sysctl, sysctl, NUMBER, "args", POINTER)
CALL(nfsservctl, NUMBER, "cmd arg=argp res=resp", INT, POINTER, POINTER)
CALL(lookup_dcookie, NUMBER, "cookie64=cookie buf=buffer len", ULONG, POINTER, ULONG)

/* Calls of 32-bit machines, which scripts name beside the others. */
CALL(send, WRITTEN, "fd=s buff=buf+buf$ len flags", FD, BUFFER, ULONG, MESSAGE_FLAGS)
CALL(recv, READ, "fd=s ubuf=buf size=len flags", FD, NEW_BUFFER, ULONG, MESSAGE_FLAGS)
CALL(waitpid, NUMBER, "pid stat_addr=status options", INT, NEW_STATUS, WAIT_FLAGS)
CALL(llseek, NUMBER, "fd offset_high offset_low result whence", FD, HEX, HEX, POINTER, WHENCE)
CALL(readdir, NUMBER, "fd dirent+dirent count", FD, POINTER, UINT)
CALL(statfs64, NUMBER, "pathname=path sz buf", STRING, ULONG, POINTER)
CALL(fstatfs64, NUMBER, "fd sz buf", FD, ULONG, POINTER)
CALL(nice, NUMBER, "increment=inc", INT)
CALL(stime, NUMBER, "tptr=t", POINTER)
CALL(signal, NUMBER, "sig handler", SIGNAL, HEX)
CALL(sigaction, NUMBER, "sig act oact", SIGNAL, SIGACTION, POINTER)
CALL(sigprocmask, NUMBER, "how nset=set oset=oldset", MASK_HOW, POINTER, POINTER)
CALL(sigpending, NUMBER, "uset=set+set", POINTER)
CALL(sigsuspend, NUMBER, "mask", HEX)
BARE(sigreturn, NEVER)
CALL(compat_execve, PROGRAM, "filename argv+args$ envp=env", STRING, STRINGS, ENVIRONMENT)
CALL(compat_execveat, PROGRAM, "fd=dirfd filename argv+args$ envp=env flags",
     FOLDER, STRING, STRINGS, ENVIRONMENT, AT_FLAGS)
CALL(compat_select, READY, "n inp=readfds outp=writefds exp=exceptfds tvp=timeout",
     INT, FD_SET, FD_SET, FD_SET, TIMEVAL)

// clang-format on
