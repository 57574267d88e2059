apiVersion: apps/v1
kind: Deployment
metadata:
  name: whyso
spec:
  # The autoscaler owns the number of replicas.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: whyso}
  template:
    spec:
      automountServiceAccountToken: false
      # The Service would otherwise set WHYSO_PORT to an address.
      enableServiceLinks: false
      # The pause before stopping, and then 30 s for the requests under way.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: whyso}
      containers:
        - name: whyso
          image: whyso
          ports:
            - {name: http, containerPort: 8000}
          envFrom:
            - configMapRef: {name: whyso}
            # Leave this Secret out where the pod has a role of its own.
            - secretRef: {name: whyso-bucket, optional: true}
          env:
            - {name: WHYSO_ADMIN_TOKEN_FILE, value: /run/secrets/whyso/admin-token}
          # The server starts one worker for each CPU of the limit.
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {cpu: "2", memory: 4Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Requests still arrive until every node has heard that the pod is leaving.
            preStop:
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: tokens, mountPath: /run/secrets/whyso, readOnly: true}
      volumes:
        # The copy of the bucket, uploads on their way, and the workers' metrics.
        - name: scratch
          emptyDir: {sizeLimit: 4Gi}
        - name: tokens
          secret: {secretName: whyso-tokens}
