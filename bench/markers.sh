# shellcheck shell=bash disable=SC2154 # bench/run sets $ptap, $bench and $repeats.
# What a marker and a trace site add, and how fast the index of markers is.

sample_marker() {
    local many=20000000 few=500000
    sample_calls marker-bare 0 ./markers marker $many
    sample_calls marker-ptap $many "$ptap" -c "./markers marker $many" -e '
        global hits
        probe process.mark("hit") { hits++ }
        probe end { printf("@hits: %d\n", hits) }'
    has_bpftrace || return 0
    sample_calls marker-bpftrace $few bpftrace -c "$PWD/markers marker $few" \
        -e "usdt:$PWD/markers:bench:hit { @hits = count() }"
}

# Both tools have 8 MB of buffer, make the program wait when it is full, and write to a file.
sample_trace_site() {
    local hits=5000000
    sample_calls site-bare 0 ./markers trace $hits
    sample_calls site-ptap 0 "$ptap" -o messages -c "./markers trace $hits" -e 'probe process.trace("*") {}'
    [[ $(wc -l <messages) == "$hits" && $(tail -n 1 messages) == "hit $((hits - 1)) 1" ]] ||
        die 'wrong result: messages are missing'
    rm messages
    [[ -e markers-lttng ]] || return 0
    sample_calls site-lttng 0 unshare -m "$bench/with-lttng" ./markers-lttng trace $hits
    (($(du -sb lttng | cut -f1) > 8 * hits)) || die 'wrong result: LTTng did not record the events'
    rm -r lttng
}

# readelf_notes LIST: readelf fails on the files that are not ELF.
readelf_notes() {
    xargs -0 readelf -n <"$1" 2>/dev/null | grep -c NT_STAPSDT || true
}

list_files() {
    find /usr -type f -readable -print0 >files 2>/dev/null || true
    # shellcheck disable=SC2016 # The variables are the inner shell's.
    { find /usr -type f -readable \( -perm /111 -o -name '*.so*' \) -print0 2>/dev/null || true; } |
        xargs -0 bash -c 'for file; do
            read -r -N 4 magic <"$file" && [[ $magic == ?ELF ]] && printf "%s\0" "$file"
        done; :' - >binaries
}

sample_index() {
    local control=${ptap%/*}/ptap-ctl
    rm -rf "$PTAP_SYSTEM_INDEX_DIR" "$PTAP_CACHE_DIR/index"
    sample_time index-cold "$control" index
    sample_time index-refresh "$control" index
    sample_time index-binaries readelf_notes binaries
    sample_time index-hit "$ptap" -l 'process("*").provider("python").mark("gc__start")'
    expect_line python
    sample_time index-miss "$ptap" -l 'begin, process("*").provider("nobody").mark("nothing") ?'
    sample_time index-none "$ptap" -l begin
}

bench_markers() {
    heading 'Markers'
    local round flags=(-I"$bench" -I"$bench/../include" "$bench/markers.c")
    compile "${flags[@]}" -o markers
    if command -v lttng-sessiond >/dev/null && unshare -m true 2>/dev/null; then
        compile "${flags[@]}" -DLTTNG -o markers-lttng -llttng-ust -ldl 2>/dev/null || true
    fi
    export PTAP_SYSTEM_INDEX_DIR=$PWD/system-index PTAP_INDEX_FOLDERS=/usr
    list_files
    for ((round = 0; round < repeats; round++)); do
        sample_marker
        sample_trace_site
        sample_index
    done
    # It is slow, so it runs once to fill the page cache and once to be timed.
    capture readelf_notes files
    sample_time index-readelf readelf_notes files
    row 'counting marker probe' ns "$(median_above marker-ptap marker-bare)" \
        bpftrace "$(median_above marker-bpftrace marker-bare)" 1/20
    row 'trace site with two integers' ns "$(median_above site-ptap site-bare)" \
        LTTng-UST "$(median_above site-lttng site-bare)" 1
    row 'cold index of /usr' ms "$(median index-cold)" 'readelf -n' "$(median index-readelf)" 1/5
    row 'the same; readelf is handed only the binaries' ms "$(median index-cold)" \
        'readelf -n' "$(median index-binaries)"
    row 'refresh' ms "$(median index-refresh)" 'cold index' "$(median index-cold)"
    row 'ptap -l, a hit' ms "$(median index-hit)" 'with no index' "$(median index-none)"
    row 'ptap -l, a miss' ms "$(median index-miss)" 'with no index' "$(median index-none)"
}
