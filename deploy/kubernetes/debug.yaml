# For kubectl debug --profile=general --custom=debug.yaml. A pod may run all its containers as an ordinary
# user, who would not get the profile's capability.
securityContext:
  runAsUser: 0
  runAsGroup: 0
  runAsNonRoot: false
