libptap_a_SOURCES +=
