EXTRA_DIST += debian

# The packages are built from the tarball, in a folder of their own, and end up in this one.
deb: dist
	rm -rf deb.tmp && mkdir deb.tmp && tar -C deb.tmp -xzf $(distdir).tar.gz
	cd deb.tmp/$(distdir) && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign
	mv deb.tmp/*.deb . && rm -rf deb.tmp
	@ls ptap*_$(VERSION)_*.deb

.PHONY: deb

CLEANFILES += ptap*.deb
