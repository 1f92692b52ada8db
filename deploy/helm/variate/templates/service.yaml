# Headless, so that its name gives clients every replica's address.
apiVersion: v1
kind: Service
metadata:
  {{- include "variate.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "variate.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 50051}
    - {name: metrics, port: 9464}
