# MLflow's database. Its password is in the Secret `postgres`, which you create.
apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: postgres}
  ports:
    - {name: postgres, port: 5432, targetPort: postgres}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
spec:
  serviceName: postgres
  selector:
    matchLabels: {app.kubernetes.io/component: postgres}
  template:
    metadata:
      labels: {app.kubernetes.io/component: postgres}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999 # the image's user `postgres`
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: postgres
          image: postgres:18-bookworm
          command:
            - bash
            - -ec
            # The database gets its name only once it is whole, so a first start that is cut short does no harm.
            # Mounting a volume can make it group-writable, which PostgreSQL refuses.
            - |
              if [ ! -d "$PGDATA" ]; then
                rm -rf "$PGDATA.new"
                initdb --pgdata="$PGDATA.new" --encoding=UTF8 --locale=C.UTF-8 \
                  --username="$PGUSER" --pwfile=<(printenv PGPASSWORD) --auth=scram-sha-256
                echo 'host all all all scram-sha-256' >"$PGDATA.new/pg_hba.conf"
                mv "$PGDATA.new" "$PGDATA"
              fi
              chmod 700 "$PGDATA"
              exec postgres -c listen_addresses='*' -c unix_socket_directories=''
          env:
            - {name: PGDATA, value: /var/lib/postgresql/database}
            - {name: PGHOST, value: 127.0.0.1}
            - {name: PGUSER, value: mlflow}
            - {name: PGDATABASE, value: postgres}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: postgres, key: password}
          ports:
            - {name: postgres, containerPort: 5432}
          startupProbe:
            exec: &answers {command: [pg_isready]}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120 # recovery after a crash can take minutes
          readinessProbe: {exec: *answers, timeoutSeconds: 5}
          livenessProbe: {exec: *answers, timeoutSeconds: 5, failureThreshold: 12}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: database, mountPath: /var/lib/postgresql}
  volumeClaimTemplates:
    - metadata:
        name: database
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
