# The tracking server. Artifacts and models pass through it, so no other pod mounts their volume.
apiVersion: v1
kind: Service
metadata:
  name: mlflow
spec:
  selector: {app.kubernetes.io/component: mlflow}
  ports:
    - {name: http, port: 5000, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mlflow
spec:
  strategy: {type: Recreate} # one node at a time can mount the volume
  selector:
    matchLabels: {app.kubernetes.io/component: mlflow}
  template:
    metadata:
      labels: {app.kubernetes.io/component: mlflow}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # or Kubernetes sets MLFLOW_PORT to a URL, and MLflow reads that variable
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # A newer MLflow refuses to serve an older one's tables.
        - name: migrate
          image: tiltyard
          command: [mlflow, db, upgrade, $(MLFLOW_BACKEND_STORE_URI)]
          env: &env
            - {name: MLFLOW_BACKEND_STORE_URI, value: "postgresql+psycopg://mlflow@postgres:5432/postgres"}
            # The driver reads the password from here, so it is in no URI that could be logged.
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: postgres, key: password}
            - {name: MLFLOW_SERVER_ENABLE_JOB_EXECUTION, value: "false"} # the job runners take 2 GB
            - {name: HOME, value: /tmp}
          resources: &resources
            requests: {cpu: 500m, memory: 1Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: mlflow
          image: tiltyard
          command:
            - mlflow
            - server
            - --host=0.0.0.0
            - --port=5000
            - --workers=1
            - --artifacts-destination=/artifacts
            # Any other name gets a 403, while /health still passes. The last two are for `kubectl port-forward`.
            - --allowed-hosts=mlflow:5000,localhost:*,127.0.0.1:*
          env: *env
          ports:
            - {name: http, containerPort: 5000}
          startupProbe:
            httpGet: &health {path: /health, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          readinessProbe: {httpGet: *health, timeoutSeconds: 5}
          livenessProbe: {httpGet: *health, timeoutSeconds: 5, failureThreshold: 12}
          resources: *resources
          securityContext: *confined
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: artifacts, mountPath: /artifacts}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: artifacts
          persistentVolumeClaim: {claimName: artifacts}
