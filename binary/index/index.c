/* Decides what each part must cover, builds it when it does not, and answers questions.

   Root makes both parts in one scan. Another user cannot mend the system's part, so the private one
   takes over whatever has changed there, or the default folders if that part is of no use. */
#include "binary/elf/markers.h"
#include "binary/index/part.h"
#include "binary/index/store.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_FOLDERS "/usr:/opt:/bin:/sbin:/lib:/lib64"
#define INDEX_FILE "markers"
#define FOLDERS_FILE "folders" /* those that were added, each ending with a zero */

enum {
    SYSTEM,
    PRIVATE,
    PARTS
};

struct index {
    struct arena *arena;
    bool is_root;
    struct index_store stores[PARTS];
    struct part parts[PARTS];
    file_list folders; /* to scan */
    bool is_stale;
};

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void add_folder(struct index *index, file_list *folders, const char *path)
{
    char *real = realpath(path, NULL);
    char *folder = arena_string(index->arena, real ?: path);
    free(real);
    VECTOR_EACH (known, folders)
        if (strcmp(*known, folder) == 0)
            return;
    if (*folder == '/')
        VECTOR_PUSH_IN(index->arena, folders, folder);
}

static void add_default_folders(struct index *index, file_list *folders)
{
    char *list = arena_string(index->arena, getenv("PTAP_INDEX_FOLDERS") ?: DEFAULT_FOLDERS), *rest;
    for (char *path = strtok_r(list, ":", &rest); path; path = strtok_r(NULL, ":", &rest))
        add_folder(index, folders, path);
}

/* Where this user's lock and list of folders are. */
static const struct index_store *home_of(const struct index *index)
{
    return &index->stores[index->is_root ? SYSTEM : PRIVATE];
}

static file_list added_folders(struct index *index)
{
    file_list folders = {0};
    struct text list = {0};
    int descriptor = store_open(home_of(index), FOLDERS_FILE);
    if (descriptor >= 0) {
        file_read_descriptor(descriptor, &list);
        close(descriptor);
    }
    for (size_t at = 0; at < list.length; at += strlen(list.bytes + at) + 1)
        add_folder(index, &folders, list.bytes + at);
    text_release(&list);
    return folders;
}

static uint64_t hash_of_folders(const file_list *folders)
{
    uint64_t hash = 0;
    VECTOR_EACH (folder, folders)
        hash = veil_hash(hash, *folder, NULL);
    return hash;
}

static void note_change(struct index *index, int which, const char *path)
{
    if (index->is_root || which == PRIVATE) {
        index->is_stale = true;
        return;
    }
    char *folder = file_folder(path);
    add_folder(index, &index->folders, file_is_folder(path) ? path : folder);
    free(folder);
}

/* A part that turns out to be damaged is left unsound. */
static void open_part(struct index *index, int which)
{
    struct part *part = &index->parts[which];
    part_open(part, store_open(&index->stores[which], INDEX_FILE), index->arena);
    record_list watched = part_records(part, PART_WATCHED);
    VECTOR_EACH (record, &watched)
        if (scan_stamp_of(record->path) != record->number)
            note_change(index, which, record->path);
}

/* Settles the list of folders, and whether what this user can write must be built again. */
static void judge(struct index *index)
{
    struct part *system = &index->parts[SYSTEM], *private = &index->parts[PRIVATE];
    if (index->is_root || !system->is_sound)
        add_default_folders(index, &index->folders);
    VECTOR_SORT(&index->folders, compare_paths);
    uint64_t folders = hash_of_folders(&index->folders);
    index->is_stale |=
        private->is_sound ? private->header.folders != folders : index->folders.count > 0;
    if (index->is_root)
        index->is_stale |= !system->is_sound || system->header.folders != folders;
}

static void index_open(struct index *index, struct arena *arena)
{
    *index = (struct index){.arena = arena,
                            .is_root = geteuid() == 0,
                            .stores = {store_of_system(arena), store_of_user(arena)}};
}

static void load(struct index *index)
{
    index->folders = added_folders(index);
    index->is_stale = false;
    open_part(index, SYSTEM);
    open_part(index, PRIVATE);
}

static void index_close(struct index *index)
{
    part_release(&index->parts[SYSTEM]);
    part_release(&index->parts[PRIVATE]);
}

static bool save(struct index *index, int which, size_t size, struct failure *failure)
{
    const struct index_store *store = &index->stores[which];
    int lock = store == home_of(index) ? -1 : store_lock(store, failure);
    bool is_saved = (store == home_of(index) || lock >= 0) &&
                    store_replace(store, INDEX_FILE, index->parts[which].image, size,
                                  store->is_shared ? 0644 : 0600, failure);
    if (lock >= 0)
        close(lock);
    return is_saved;
}

/* The parts can be asked afterwards, whether or not they could be saved. */
static bool build(struct index *index, struct scan *scan, bool has_lock, struct failure *failure)
{
    char *cache = index->stores[PRIVATE].path ? file_folder(index->stores[PRIVATE].path) : NULL;
    char *real_cache = cache ? realpath(cache, NULL) : NULL;
    scan->arena = index->arena;
    scan->known = part_plain(&index->parts[PRIVATE]);
    scan->skipped = real_cache; /* its modules are binaries, and come and go */
    scan_folders(scan, &index->folders);
    free(real_cache);
    free(cache);
    bool *is_included = arena_allocate(index->arena, scan->found.count + 1), is_saved = has_lock;
    for (size_t i = 0; index->is_root && i < scan->found.count; i++) {
        is_included[i] = path_is_public(scan->found.items[i].path);
        scan->totals.shared += is_included[i] && scan->found.items[i].identity;
    }
    for (int which = SYSTEM; which < PARTS; which++) {
        if (which == PRIVATE || index->is_root) {
            size_t size = part_build(&index->parts[which], scan, is_included, which == SYSTEM,
                                     hash_of_folders(&index->folders));
            is_saved = is_saved && save(index, which, size, failure);
        }
        for (size_t i = 0; i < scan->found.count; i++)
            is_included[i] = !is_included[i];
    }
    index->is_stale = false;
    return is_saved;
}

/* A writer that had to wait may have missed folders that the one before it added. */
static void mend(struct index *index)
{
    int lock = store_lock(home_of(index), NULL);
    file_list added = added_folders(index);
    VECTOR_EACH (folder, &added)
        add_folder(index, &index->folders, *folder);
    VECTOR_SORT(&index->folders, compare_paths);
    build(index, &(struct scan){0}, lock >= 0, NULL);
    if (lock >= 0)
        close(lock);
}

struct question {
    const char *provider, *name;
    struct table paths; /* by build id */
};

static bool has_marker(struct binary *binary, const struct question *question)
{
    struct arena scratch = {0};
    marker_list markers = binary_markers(binary, &scratch);
    bool has = false;
    VECTOR_EACH (marker, &markers)
        has = has || (fnmatch(question->provider, marker->provider, 0) == 0 &&
                      fnmatch(question->name, marker->name, 0) == 0);
    arena_release(&scratch);
    return has;
}

/* Opening the file, as this user, is the check on permissions. Of copies, the first path stays. */
static void ask(struct index *index, int which, struct question *question)
{
    struct part *part = &index->parts[which];
    if (!part_may_have(part, question->provider, question->name))
        return;
    record_list entries = part_records(part, PART_ENTRIES);
    VECTOR_EACH (entry, &entries) {
        struct binary *binary = binary_open(entry->path, NULL);
        if (!binary)
            continue;
        if (veil_hash(part->header.salt, binary_identity(binary), NULL) != entry->number)
            note_change(index, which, entry->path);
        if (has_marker(binary, question)) {
            void **path = table_slot(&question->paths, binary_identity(binary));
            if (!*path || strcmp(entry->path, *path) < 0)
                *path = (void *)entry->path;
        }
        binary_close(binary);
    }
}

file_list index_find(const char *provider, const char *name, struct arena *arena)
{
    struct question question = {.provider = provider, .name = name};
    struct index index;
    index_open(&index, arena);
    load(&index);
    /* Asking reads more of the parts, and can find them wanting. */
    for (int round = 0; round < 2; round++) {
        judge(&index);
        if (round && !index.is_stale)
            break;
        if (index.is_stale)
            mend(&index);
        ask(&index, SYSTEM, &question);
        ask(&index, PRIVATE, &question);
    }
    file_list paths = {0};
    TABLE_EACH (entry, &question.paths)
        VECTOR_PUSH_IN(arena, &paths, entry->value);
    VECTOR_SORT(&paths, compare_paths);
    table_release(&question.paths);
    index_close(&index);
    return paths;
}

static bool add_requested(struct index *index, const struct index_request *request,
                          struct failure *failure)
{
    file_list folders = request->forgets ? (file_list){0} : added_folders(index);
    for (const char *const *path = request->folders; path && *path; path++)
        add_folder(index, &folders, *path);
    /* The system's part lacks what only some users can read there. */
    if (!index->is_root && !(request->folders && *request->folders))
        add_default_folders(index, &folders);
    struct text list = {0};
    VECTOR_EACH (folder, &folders)
        text_add_bytes(&list, *folder, strlen(*folder) + 1);
    bool is_written =
        store_replace(home_of(index), FOLDERS_FILE, text_string(&list), list.length, 0600, failure);
    text_release(&list);
    return is_written;
}

bool index_refresh(const struct index_request *request, struct index_totals *totals,
                   struct failure *failure)
{
    for (const char *const *path = request->folders; path && *path; path++) {
        if (eaccess(*path, R_OK) != 0)
            return fail(failure, "cannot index %s: %m", *path);
        if (!file_is_folder(*path))
            return fail(failure, "cannot index %s: it is not a folder", *path);
    }
    struct arena arena = {0};
    struct index index;
    struct scan scan = {.progress = request->progress};
    index_open(&index, &arena);
    int lock = store_lock(home_of(&index), failure);
    bool is_done = lock >= 0 && add_requested(&index, request, failure);
    if (is_done) {
        load(&index);
        judge(&index);
        is_done = build(&index, &scan, true, failure);
    }
    *totals = scan.totals;
    if (lock >= 0)
        close(lock);
    index_close(&index);
    arena_release(&arena);
    return is_done;
}
