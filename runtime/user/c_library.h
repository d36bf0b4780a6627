/* The few functions of the C library that scripts' own embedded C is apt to call. snprintf()
   returns the length of what it wrote. */
#ifndef PTAP_RUNTIME_USER_C_LIBRARY_H
#define PTAP_RUNTIME_USER_C_LIBRARY_H

#include "runtime/core/embedded.h"

size_t strlen(const char *string);
int strcmp(const char *left, const char *right);
int strncmp(const char *left, const char *right, size_t size);
char *strchr(const char *string, int byte);
char *strcpy(char *to, const char *from);
char *strncpy(char *to, const char *from, size_t size);
char *strcat(char *to, const char *from);
size_t strlcpy(char *to, const char *from, size_t size);
size_t strlcat(char *to, const char *from, size_t size);
int snprintf(char *buffer, size_t size, const char *format, ...) PTAP_PRINTF_LIKE(3, 4);

#endif
