# Runs sweep.yaml. After a failure KubeRay starts it again on a new cluster, where the same --name resumes the run.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: sweep
spec:
  entrypoint: tiltyard sweep /specs/sweep.yaml --name sweep --address auto
  backoffLimit: 10
  shutdownAfterJobFinishes: true
  # rayClusterSpec comes from ray-cluster.yaml, by way of kustomization.yaml.

  # KubeRay never starts a job again once its head has been out of reach for 300 s, but it does when the submitter
  # fails. So the submitter must fail well before that: it is not retried, and it has a probe and short tolerations.
  submitterConfig: {backoffLimit: 0}

  # The pod that submits the job and follows its log. KubeRay's own would not pass the namespace's security level.
  submitterPodTemplate:
    metadata:
      labels: {app.kubernetes.io/component: ray-submitter}
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 5
      tolerations:
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: submitter
          image: tiltyard
          livenessProbe:
            exec: # KubeRay sets the variable to the head's HOST:PORT
              command: [bash, -c, ': </dev/tcp/${RAY_DASHBOARD_ADDRESS/://}']
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 9
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
