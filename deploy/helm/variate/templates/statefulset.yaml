{{- $database := .Values.database }}
{{- if and (gt (int .Values.replicas) 1) (not $database.url) }}
{{- fail "replicas is above 1, which needs database.url: on SQLite each replica would issue the same ranges" }}
{{- end }}
{{- if and $database.url (not (regexMatch "^postgres(ql)?://" $database.url)) }}
{{- fail "database.url must begin with postgresql://" }}
{{- end }}
{{- if regexMatch "://[^/@]*:[^/@]*@|[?&]password=" $database.url }}
{{- fail "database.url holds a password, which the pod would show: use database.passwordSecret" }}
{{- end }}
# A StatefulSet stops a replica before it starts the next, so an upgrade needs no spare GPU.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "variate.metadata" . | nindent 2 }}
spec:
  serviceName: {{ include "variate.name" . }}
  replicas: {{ int .Values.replicas }}
  podManagementPolicy: Parallel
  # Time for clients to find a new replica before the next one stops.
  minReadySeconds: 10
  selector:
    matchLabels:
      {{- include "variate.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "variate.selector" . | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 25 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      {{- range $key, $value := pick .Values "imagePullSecrets" "runtimeClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      containers:
        - name: variate
          image: {{ required "image is missing: push the image and name it" .Values.image | quote }}
          command: [variate-server]
          args:
            - --listen=0.0.0.0:50051
            - --health-listen=0.0.0.0:50052
            - --metrics-listen=0.0.0.0:9464
            - --backend={{ ternary "cuda" "cpu" .Values.gpu.enabled }}
            - --drain-seconds={{ int .Values.drainSeconds }}
            - --tls-cert=/etc/variate/tls/tls.crt
            - --tls-key=/etc/variate/tls/tls.key
            - --tokens=/etc/variate/tokens/tokens
            {{- with $database.url }}
            - {{ printf "--state=%s" . | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- if $database.url }}
          env:
            {{- if $database.caSecret }}
            - {name: PGSSLROOTCERT, value: /etc/variate/database/ca.crt}
            {{- else if not (regexMatch "sslmode=(disable|allow|prefer|require|verify-ca)" $database.url) }}
            - {name: PGSSLROOTCERT, value: system}
            {{- end }}
            {{- with $database.passwordSecret }}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: password}
            {{- end }}
          {{- end }}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 50052}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            grpc: {port: 50052}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            grpc: {port: 50052}
            timeoutSeconds: 5
            failureThreshold: 6
          {{- $gpu := ternary (dict "limits" (dict .Values.gpu.resource 1)) dict .Values.gpu.enabled }}
          resources: {{ mergeOverwrite (deepCopy (default dict .Values.resources)) $gpu | toJson }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/variate}
            - {name: tls, mountPath: /etc/variate/tls, readOnly: true}
            - {name: tokens, mountPath: /etc/variate/tokens, readOnly: true}
            {{- if $database.caSecret }}
            - {name: database, mountPath: /etc/variate/database, readOnly: true}
            {{- end }}
      volumes:
        - name: tls
          secret:
            secretName: {{ required "tlsSecret is missing: name a TLS secret" .Values.tlsSecret | quote }}
            defaultMode: 0440
        - name: tokens
          secret:
            secretName: {{ required "tokensSecret is missing: name a secret with a tokens file" .Values.tokensSecret | quote }}
            defaultMode: 0440
        {{- with $database.caSecret }}
        - name: database
          secret:
            secretName: {{ quote . }}
            items: [{key: ca.crt, path: ca.crt}]
        {{- end }}
  {{- if $database.url }}
        # Only compiled programs.
        - name: state
          emptyDir: {sizeLimit: 1Gi}
  {{- else }}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.storage.size }}}
  {{- end }}
