apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "variate.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "variate.selector" . | nindent 6 }}
