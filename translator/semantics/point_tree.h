/* Every probe point that can be named, as a tree of components: the patterns of the families and
   the names of the aliases. */
#ifndef PTAP_TRANSLATOR_SEMANTICS_POINT_TREE_H
#define PTAP_TRANSLATOR_SEMANTICS_POINT_TREE_H

#include "translator/semantics/elaboration.h"

struct alias {
    const struct probe_definition *definition;
    const struct point *name;
};

struct point_tree {
    const char *name;
    enum type argument;
    bool is_built_in; /* a first component that was there before any package was read */
    VECTOR(struct point_tree *) children;
    VECTOR(const struct probe_family *) families;
    VECTOR(struct alias) aliases;
};

/* One way to read a point. */
struct match {
    const struct point_tree *tree; /* it has a family or an alias */
    struct point *point;           /* with no wildcard in the names up to there */
    size_t length;                 /* components after this many are a suffix for the aliases */
    bool by_wildcard;
};

typedef VECTOR(struct match) match_list;

void point_tree_start(struct elaboration *elaboration);
void point_tree_add_alias(struct elaboration *elaboration, const struct probe_definition *alias);
/* Once the scripts and the tapsets have been indexed; and whether a point of theirs starts so. */
void point_tree_seal(struct elaboration *elaboration);
bool point_tree_has_head(struct elaboration *elaboration, const char *name);
match_list point_tree_match(struct elaboration *elaboration, const struct point *point);
/* Why the point has no match. */
struct diagnostic *point_tree_explain(struct elaboration *elaboration, const struct point *point);

/* Calls `visit` with each pattern that the braces in `pattern` stand for. */
void expand_braces(const char *pattern, void (*visit)(const char *pattern, void *data), void *data);

#endif
