# The standing cluster, for `--address`, and the pattern of the RayJob's own.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: tiltyard
spec:
  rayVersion: 2.61.0
  # KubeRay draws a token, keeps it in a Secret named after the cluster, and gives it to every container.
  authOptions: {mode: token}
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 120
    resources:
      requests: {cpu: 100m, memory: 512Mi}
      limits: {cpu: 500m, memory: 512Mi}
    # The root file system stays writable, for the kernel cache in the user's home.
    securityContext: &confined
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}

  headGroupSpec:
    rayStartParams:
      num-cpus: "0" # the head drives jobs and plays no matches
      object-store-memory: "536870912"
    template:
      metadata:
        labels: {app.kubernetes.io/component: ray-head}
        annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}
      spec:
        securityContext: &user
          runAsNonRoot: true
          runAsUser: 1000
          runAsGroup: 1000
          fsGroup: 1000
          fsGroupChangePolicy: OnRootMismatch
          seccompProfile: {type: RuntimeDefault}
        # All heads share the volume `runs`, which one node at a time can mount.
        affinity:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app.kubernetes.io/component: ray-head}
        containers:
          - name: ray-head
            image: tiltyard
            env:
              - {name: TILTYARD_HOME, value: /data}
              - {name: MLFLOW_TRACKING_URI, value: "http://mlflow:5000"}
              # Give up on a silent node within ten seconds, not sixty.
              - {name: RAY_health_check_period_ms, value: "1000"}
              - {name: RAY_health_check_timeout_ms, value: "2000"}
              - {name: RAY_health_check_failure_threshold, value: "3"}
            ports: # KubeRay finds them by these names
              - {name: gcs-server, containerPort: 6379}
              - {name: dashboard, containerPort: 8265}
            startupProbe: &starts
              httpGet: &health {path: /api/healthz, port: 52365}
              periodSeconds: 5
              timeoutSeconds: 5
              failureThreshold: 60
            readinessProbe: &ready {httpGet: *health, timeoutSeconds: 5}
            livenessProbe: &alive {httpGet: *health, timeoutSeconds: 5, failureThreshold: 12}
            resources:
              requests: {cpu: "1", memory: 4Gi}
              limits: {cpu: "2", memory: 4Gi}
            securityContext: *confined
            volumeMounts:
              - {name: runs, mountPath: /data}
              - {name: specs, mountPath: /specs, readOnly: true}
        volumes:
          - name: runs
            persistentVolumeClaim: {claimName: runs}
          - name: specs
            configMap: {name: specs}

  workerGroupSpecs:
    - groupName: cpu
      minReplicas: 0
      maxReplicas: 16
      rayStartParams:
        object-store-memory: "536870912"
      template:
        metadata:
          labels: {app.kubernetes.io/component: ray-worker}
        spec:
          automountServiceAccountToken: false
          securityContext: *user
          containers:
            - name: ray-worker
              image: tiltyard
              startupProbe: *starts
              readinessProbe: *ready
              livenessProbe: *alive
              resources: # KubeRay offers Ray as many CPUs as the limit, and each gets one actor
                requests: {cpu: "4", memory: 4Gi}
                limits: {cpu: "4", memory: 4Gi}
              securityContext: *confined
