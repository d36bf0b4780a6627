include translator/probes/process.mk
