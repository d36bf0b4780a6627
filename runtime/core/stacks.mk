runtime_headers += runtime/core/frame_text.h runtime/core/tables.h
