/* The commands find their own servers and credentials, and select by labels themselves. */
#include "runner/fleet/engines.h"

#include "runner/session/run.h"
#include "support/clock.h"
#include "support/subprocess.h"

#define POD_TEMPLATE                                                                               \
    "{{range $pod := .items}}{{range .status.initContainerStatuses}}" STATUS_TEMPLATE              \
    "{{end}}{{range .status.containerStatuses}}" STATUS_TEMPLATE "{{end}}{{end}}"
#define STATUS_TEMPLATE                                                                            \
    "{{if .state.running}}{{.containerID}} "                                                       \
    "{{$pod.metadata.namespace}}/{{$pod.metadata.name}}/{{.name}}{{\"\\n\"}}{{end}}"

static bool ask(const char *const *words, struct text *lines, struct failure *failure)
{
    const struct subprocess command = {.words = words,
                                       .time_limit = 3 * run_patience() / MILLISECONDS(1)};
    struct subprocess_result result;
    bool has_answered = subprocess_run(&command, &result, failure);
    while (result.errors.length && result.errors.bytes[result.errors.length - 1] == '\n')
        text_truncate(&result.errors, result.errors.length - 1);
    if (has_answered && result.status)
        has_answered = fail(failure, "%s cannot list the containers: %s", words[0],
                            result.timed_out ? "it does not answer" : text_string(&result.errors));
    if (has_answered)
        text_add(lines, text_string(&result.output));
    subprocess_result_release(&result);
    return has_answered;
}

static bool ask_kubernetes(const struct container_choice *choice, struct text *lines,
                           struct failure *failure)
{
    struct text selector = {0};
    text_add(&selector, "--selector=");
    VECTOR_EACH (label, &choice->labels)
        text_add_format(&selector, "%s%s", label == choice->labels.items ? "" : ",", *label);
    char *node = memory_format("--field-selector=spec.nodeName=%s", choice->node);
    bool has_answered =
        ask((const char *[]){"kubectl", "get", "pods", "--all-namespaces", node, selector.bytes,
                             "--output=go-template=" POD_TEMPLATE, NULL},
            lines, failure);
    free(node);
    text_release(&selector);
    return has_answered;
}

static bool ask_engine(const char *engine, const struct container_choice *choice,
                       struct text *lines, struct failure *failure)
{
    struct arena arena = {0};
    name_list words = {0};
    const char *const start[] = {engine, "ps", "--no-trunc", "--format={{.ID}} {{.Names}}"};
    for (size_t index = 0; index < COUNT_OF(start); index++)
        VECTOR_PUSH_IN(&arena, &words, start[index]);
    VECTOR_EACH (label, &choice->labels)
        VECTOR_PUSH_IN(&arena, &words, arena_format(&arena, "--filter=label=%s", *label));
    VECTOR_PUSH_IN(&arena, &words, NULL);
    bool has_answered = ask(words.items, lines, failure);
    arena_release(&arena);
    return has_answered;
}

/* Many machines have the command of an engine that does not run, so one answer is enough. */
bool engines_list(const struct container_choice *choice, struct text *lines,
                  struct failure *failure)
{
    static const char *const engines[] = {"podman", "docker"};
    if (choice->node)
        return ask_kubernetes(choice, lines, failure);
    bool has_answered = false;
    failure_set(failure,
                "containers are chosen by asking podman or docker, and neither is on PATH; "
                "on a node of Kubernetes, give --node NAME");
    for (size_t index = 0; index < COUNT_OF(engines); index++) {
        char *path = subprocess_find(engines[index]);
        has_answered |= path && ask_engine(engines[index], choice, lines, failure);
        free(path);
    }
    return has_answered;
}
