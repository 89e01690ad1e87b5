apiVersion: apps/v1
kind: Deployment
metadata:
  name: tenax
spec:
  replicas: 2
  # A standby is never ready, so a rolling update would wait for ever.
  strategy:
    type: Recreate
  # For the same reason. The highest value means none.
  progressDeadlineSeconds: 2147483647
  selector:
    matchLabels:
      app.kubernetes.io/name: tenax
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tenax
    spec:
      # The agent has no business with the cluster.
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: tenax
      containers:
        - name: tenax
          image: tenax
          envFrom:
            - secretRef:
                name: tenax
          ports:
            - name: http
              containerPort: 8787
          # The port opens only after a migration, and the copy before it.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 900
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # Not /readyz, which would take every webhook away while one platform is down.
          readinessProbe:
            httpGet: {path: /readyz/active, port: http}
            periodSeconds: 1
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            # Nearly all of it is for the agent's commands.
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: home
              mountPath: /var/lib/tenax
            - name: config
              mountPath: /var/lib/tenax/config.yaml
              subPath: config.yaml
      volumes:
        - name: home
          persistentVolumeClaim:
            claimName: tenax-home
        - name: config
          configMap:
            name: tenax
