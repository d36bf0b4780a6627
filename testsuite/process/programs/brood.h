/* More than the supervisor's ptrace calls for one child, from its birth on or during its detach. */
enum {
    BROOD_SIZE = 48
};
