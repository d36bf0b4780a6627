EXTRA_DIST += .dockerignore deploy/Containerfile deploy/systemd/ptap@.service.in

unitdir = $(prefix)/lib/systemd/system
unit_DATA = ptap@.service
CLEANFILES += ptap@.service

ptap@.service: deploy/systemd/ptap@.service.in Makefile
	$(AM_V_GEN)sed 's|[@]bindir@|$(bindir)|' $< >$@

manifestsdir = $(docdir)/deploy/kubernetes
dist_manifests_DATA = deploy/kubernetes/daemonset.yaml deploy/kubernetes/debug.yaml \
	deploy/kubernetes/prometheus.yaml
