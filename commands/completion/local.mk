# bash-completion loads the file that has a command's name, so one file goes under three.
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = commands/completion/ptap
completion_links = ptap-ctl ptap-test

install-data-hook:
	cd "$(DESTDIR)$(completiondir)" && for name in $(completion_links); do ln -sf ptap $$name; done

uninstall-local: uninstall-tools
	for name in $(completion_links); do rm -f "$(DESTDIR)$(completiondir)/$$name"; done
