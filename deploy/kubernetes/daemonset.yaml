# ptap on every node, in the containers of the pods that have the label ptap=on. Set the image, and the
# tool or script, and then: kubectl apply -f daemonset.yaml. See docs/cluster.md.
apiVersion: v1
kind: Namespace
metadata:
  name: ptap
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ptap
  namespace: ptap
---
# For the pods' names and labels. Kubernetes cannot limit this to the pods of one node.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ptap
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ptap
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ptap
subjects:
  - kind: ServiceAccount
    name: ptap
    namespace: ptap
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: ptap
  namespace: ptap
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: ptap
  template:
    metadata:
      labels:
        app.kubernetes.io/name: ptap
    spec:
      serviceAccountName: ptap
      hostPID: true
      nodeSelector:
        kubernetes.io/os: linux
        kubernetes.io/arch: amd64
      containers:
        - name: ptap
          image: ptap
          args:
            - --tool=syscalls
            - --container-label=ptap=on
            - --node=$(NODE)
            - --metrics=0.0.0.0:9464
          env:
            - name: NODE
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          ports:
            - name: metrics
              containerPort: 9464
          # There is no limit on memory: at one, the kernel could kill ptap before it has taken its
          # probes out.
          resources:
            requests:
              cpu: 10m
              memory: 128Mi
          securityContext:
            runAsUser: 0
            privileged: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add:
                - SYS_PTRACE # to trace
                - SYS_ADMIN # to read a container's seccomp filter, without which it is not patched
                - DAC_OVERRIDE # to open the memory and files of a process that is not root's
                - SETUID # to run handlers as that process's user
                - SETGID
                - KILL # to signal that process's threads, and ptap's own helper
            # The kernel shows another's filter only to a process that has none.
            seccompProfile:
              type: Unconfined
            appArmorProfile:
              type: Unconfined
          volumeMounts:
            - name: cgroups
              mountPath: /sys/fs/cgroup
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: cgroups
          hostPath:
            path: /sys/fs/cgroup
            type: Directory
        - name: tmp
          emptyDir: {}
